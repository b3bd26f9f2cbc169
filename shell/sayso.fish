# sayso for fish 3.6 or later. In ~/.config/fish/config.fish:  sayso init fish | source
# Ctrl-G turns English into a command, and so does Enter on a "# request" line. The helper decides everything else.

# Each command substitution costs a tenth of a millisecond, and listing the variables or the functions four times that.
# So the functions are listed only where the helper has $needed some. The further names are only made local.
function _sayso_event --argument-names key state needed words found aliases
    set -g _sayso_before "$(test $key != ran; and commandline)"
    string match --quiet --all --regex '(?<!\S)(?<words>[\w.-]+)(?!\S)' -- "$_sayso_before $_sayso_failed $needed"
    for name in $words
        functions --query -- $name; or continue
        set -a found $name
        # An alias is a function whose description holds its text.
        set -l description (functions --details --verbose -- $name)[5]
        set -a aliases alias.$name=(string replace --filter --regex '^alias [^= ]+[= ]' '' -- $description)
    end
    set -l functions "functions=$found" "looked_up=$words"
    test -n "$needed"; and set functions "functions=$(functions --names)"
    # An unquoted field goes only where its variable is set.
    printf '%s\0' op=key key=$key "line=$_sayso_before" "state=$state" "trigger=$_sayso_trigger" "failed=$_sayso_failed" \
        shell=fish version=$version cwd=$PWD width=$COLUMNS $functions $aliases \
        "caller=$fish_pid:$HOME:$SAYSO_HOME:$SAYSO_RUNTIME_DIR:$XDG_CONFIG_HOME:$XDG_DATA_HOME" \
        "env.PATH=$PATH" "env.MANPATH=$MANPATH" env.HOME=$HOME env.NO_COLOR=$NO_COLOR \
        "env.SAYSO_KEY=$SAYSO_KEY" env.SAYSO_TRIGGER=$SAYSO_TRIGGER env.SAYSO_TAB=$SAYSO_TAB env.SAYSO_HINT=$SAYSO_HINT \
        env.SAYSO_NOTES=$SAYSO_NOTES env.SAYSO_LEARN=$SAYSO_LEARN env.SAYSO_RECIPES=$SAYSO_RECIPES \
        "env.SAYSO_PREFER=$SAYSO_PREFER" "env.SAYSO_NEVER=$SAYSO_NEVER" env.SAYSO_MODEL=$SAYSO_MODEL \
        env.SAYSO_MODEL_IDLE=$SAYSO_MODEL_IDLE env.SAYSO_THREADS=$SAYSO_THREADS env.SAYSO_ENDPOINT_URL=$SAYSO_ENDPOINT_URL \
        "env.SAYSO_ENDPOINT_MODEL=$SAYSO_ENDPOINT_MODEL" env.SAYSO_ENDPOINT_KEY=$SAYSO_ENDPOINT_KEY
    printf cursor=
    commandline --cursor
    printf '\0\0'
end

# Whether this shell has a relay, and nothing has stopped it.
function _sayso_has_relay
    test -p "$_sayso_relay/3"; and not string match --quiet '*) T *' <$_sayso_relay/../stat
end

function _sayso_start_relay
    test -d /proc/self/fd; and set -g _sayso_relay (command sayso relay $fish_pid 2>/dev/null); and _sayso_has_relay
end

# Whether the helper has $needed all the functions, or a name that is one.
function _sayso_was_lacking --argument-names needed names
    string match --quiet --all --regex '(?<names>[^ ]+)' -- $needed
    for name in $names
        test $name = '*'; or functions --query -- $name; and return
    end
    return 1
end

# Handles the key. Fails if it is to do what it does without sayso. A second try is given what the first one lacked, and
# what was typed meanwhile. The further names are only made local.
function _sayso_key --argument-names key lacked earlier action line cursor blank notes state typed needed rows
    set -l edit --null --delimiter \x1f action line cursor blank notes state typed needed
    _sayso_has_relay; or _sayso_start_relay; and begin
        _sayso_event $key "$_sayso_state" $lacked >$_sayso_relay/3
        read $edit
    end <$_sayso_relay/4
    # With a program last in the pipeline, fish starts it before it writes the event.
    set -q typed[1]; or echo -n "$(_sayso_event $key "$_sayso_state" $lacked | command sayso widget)" | read $edit
    set -q typed[1]; or return
    set typed "$earlier$typed"
    if test -n "$needed"; and _sayso_was_lacking $needed
        _sayso_key $key $needed $typed
        return
    end
    if test $action = accept
        test -n "$line"; and commandline --replace -- $line
        set -g _sayso_outcome $state
        return 1
    end
    set -g _sayso_state "$state"
    test "$_sayso_before" = "$_sayso_line"; or set -g _sayso_rows
    string match --quiet --all --regex '(?<rows>.+)' -- "$notes"; and _sayso_show $rows
    set -g _sayso_line $_sayso_before
    if test $action != keep
        commandline --replace -- "$line"
        test $key = tab; and set -g _sayso_listed 1; or set -g _sayso_listed
        test $action = swap; and set -g _sayso_steps (math $_sayso_steps + 1); or set -g _sayso_steps 1
        set -g _sayso_ours $line
        set -g _sayso_line $line
    end
    test -n "$cursor"; and commandline --cursor $cursor
    test -z "$typed"; and return
    commandline --insert -- $typed
    set -g _sayso_line "$(commandline)"
end

# Slips rows of notes in above the prompt, in place of any for the same line. A prompt can take longer than the answer,
# so it is neither measured nor drawn again while its shape is known and the line keeps 20 columns from the margin.
function _sayso_show
    set -l climb $_sayso_prompt_rows
    set -l room ''
    if test "$_sayso_prompt_for" != "$PWD $COLUMNS $_sayso_failed"; or set -q _sayso_rows[1]
        or not string match --quiet --regex '^[ -~\xa0-\x{52f}]{0,'$_sayso_columns'}\z' -- $_sayso_before
        set -g _sayso_prompt (fish_prompt 2>/dev/null)
        set -g _sayso_prompt_for "$PWD $COLUMNS $_sayso_failed"
        set -g _sayso_prompt_rows (math "max(1, $(count $_sayso_prompt))")
        set -g _sayso_columns (math "max(0, $COLUMNS - 20 - $(string length --visible -- "$_sayso_prompt[-1]"))")
        set climb (math $_sayso_prompt_rows - 1 + (_sayso_rows_of "$(commandline --cut-at-cursor)"))
        set -l below (math $_sayso_prompt_rows + (_sayso_rows_of $_sayso_before) - $climb)
        set room "$(string repeat --count $below \eD)"\e\[{$below}A
        set -l old (count $_sayso_rows); and printf '\e[%dA\e7\eD\e[%dA\e[%dM\e8' $old $climb $old
        commandline --function repaint
    end
    # For each, the cursor goes a row down, and the prompt is pushed after it.
    echo -ns $room\eD\e7\e\[{$climb}A\r\e\[L$argv\e8
    set -g _sayso_rows $argv
end

# How many rows $text takes after the prompt's last.
function _sayso_rows_of --argument-names text
    set -l widths (string length --visible -- "$_sayso_prompt[-1]$text")
    math "$(count $widths) +" "floor("$widths" / $COLUMNS) +" 0
end

function _sayso_is_request
    test -n "$_sayso_trigger"; and test (string sub --length (string length -- $_sayso_trigger) -- "$(commandline)")[1] = $_sayso_trigger
end

# While a command runs, the line is that of its `read`.
function _sayso_is_editing
    not set -q _sayso_running; and not commandline --paging-mode; and not commandline --search-mode
end

# Does what the user had bound to the key $name, or else the input function $stock.
function _sayso_pass --argument-names name stock
    set -l IFS \n
    set -l earlier _sayso_earlier_{$name}_$fish_bind_mode
    set -q $earlier; and set stock $$earlier
    for command in $stock
        if contains -- $command (bind --function-names)
            commandline --function $command
        else
            eval $command
        end
    end
end

function _sayso_ask
    _sayso_key ask
end

function _sayso_enter
    if _sayso_is_editing; and begin
            test -n "$_sayso_state"; or _sayso_is_request
        end
        _sayso_key enter; and return
    end
    set -g _sayso_state
    _sayso_pass enter execute
    test "$fish_bind_mode" = default -a "$fish_key_bindings" = fish_vi_key_bindings; and set fish_bind_mode insert
end

function _sayso_tab
    if _sayso_is_editing; and begin
            _sayso_is_request; or test -n "$_sayso_listed" -a "$(commandline)" = "$_sayso_line"
        end
        _sayso_key tab; and return
    end
    _sayso_pass tab complete
end

# Each alternative is a step of fish's undo, so one press undoes them all.
function _sayso_undo
    if test -n "$_sayso_ours" -a "$(commandline)" = "$_sayso_ours"
        commandline --function (string repeat --count $_sayso_steps 'undo ' | string split --no-empty ' ')
    else
        commandline --function undo
    end
    set -g _sayso_ours
end

function _sayso_runs --on-event fish_preexec
    set -g _sayso_running
end

function _sayso_ran --on-event fish_postexec
    set -l last_status $status
    set -e _sayso_running
    test -n "$_sayso_outcome" -a $last_status = 0; and _sayso_event ran $_sayso_outcome '*' | command sayso widget
    set -g _sayso_failed
    # A command that a signal ended has no fault to mend.
    test $last_status -gt 0 -a \( $last_status -lt 129 -o $last_status -gt 159 \); and set -g _sayso_failed $argv[1]
end

function _sayso_reset --on-event fish_prompt --on-event fish_cancel
    for name in state outcome line listed ours
        set -g _sayso_$name
    end
    set -g _sayso_rows
    set -g _sayso_steps 0
end

# Prints what the user has bound to a key, unless that is ours. The arguments are the mode and the key.
function _sayso_users_binding
    bind --user --mode $argv 2>/dev/null | string replace --regex '^bind( -[Mm] \S+| -k| --\S+)* \S+ ' '' |
        string match --invert '_sayso_*'
end

function _sayso_wrap --argument-names mode key name
    _sayso_users_binding $mode $key | read --tokenize --list earlier; and set -g _sayso_earlier_{$name}_$mode $earlier
    bind --mode $mode $key _sayso_$name
end

# Enter and Tab go on to what they did before. A stock binding of our key is replaced; the user's own is not, and
# `sayso doctor` is told of it.
function _sayso_install
    set -l keys (string unescape -- $_sayso_keys)
    if test "$_sayso_keys" = ctrl-space
        string match --quiet '3.*' $version; and set keys -k nul
    end
    for mode in default insert
        _sayso_wrap $mode \r enter
        test -n "$_sayso_trigger" -a -n "$_sayso_uses_tab"; and _sayso_wrap $mode \t tab
        _sayso_users_binding $mode \n >/dev/null; or bind --mode $mode \n _sayso_enter
        for key in \cz \c_
            _sayso_users_binding $mode $key >/dev/null; or bind --mode $mode $key _sayso_undo
        end
        test -n "$keys"; or continue
        if set -l own (_sayso_users_binding $mode $keys)
            set -gx SAYSO_KEY_CLASH "fish's $own"
        else
            bind --mode $mode $keys _sayso_ask
        end
    end
end

set -q _sayso_keys; or set -g _sayso_keys '\cg'
set -q _sayso_trigger; or set -g _sayso_trigger '# '
set -q _sayso_uses_tab; or set -g _sayso_uses_tab 1
_sayso_reset
if status is-interactive; and test -n "$_sayso_keys$_sayso_trigger"
    _sayso_install
end
