# sayso for fish 3.6 or later. In ~/.config/fish/config.fish:  sayso init fish | source
# Ctrl-G turns English into a command, and so does Enter on a "# request" line. The helper decides everything else.

function _sayso_event --argument-names key state line
    printf '%s\0' op=key key=$key "line=$line" cursor=(commandline --cursor) "state=$state" "trigger=$_sayso_trigger" \
        "failed=$_sayso_failed" shell=fish version=$version cwd=$PWD width=$COLUMNS
    for name in PATH HOME MANPATH NO_COLOR (set --names | string match 'SAYSO_*')
        printf 'env.%s=%s\0' $name "$$name"
    end
    # An alias is a function whose description holds its text.
    for name in (string split --no-empty ' ' -- "$line $_sayso_failed" | string match --regex '^[\w.-]+$')
        functions --query -- $name; or continue
        set -l description (functions --details --verbose -- $name)[5]
        set -l body (string replace --filter --regex '^alias [^= ]+[= ]' '' -- $description)
        and printf 'alias.%s=%s\0' $name $body
    end
    printf 'functions=%s\0\0' (functions --names | string join ' ')
end

# Handles the key. Fails if it is to do what it does without sayso.
function _sayso_key --argument-names key
    set -l before (commandline | string collect --allow-empty)
    _sayso_event $key "$_sayso_state" $before | command sayso widget |
        read --local --null --delimiter \x1f action line cursor blank notes state typed
    if test "$action" = accept
        test -n "$line"; and commandline --replace -- $line
        set -g _sayso_outcome $state
    end
    contains -- "$action" keep replace swap; or return 1
    set -g _sayso_state $state
    test "$before" = "$_sayso_line"; or set -g _sayso_rows 0
    test -n "$notes"; and _sayso_show $notes
    if test $action != keep
        commandline --replace -- $line
        set -g _sayso_listed (string match tab $key)
        test $action = swap; and set -g _sayso_steps (math $_sayso_steps + 1); or set -g _sayso_steps 1
        set -g _sayso_ours $line
    end
    test -n "$cursor"; and commandline --cursor $cursor
    test -n "$typed"; and commandline --insert -- $typed
    set -g _sayso_line (commandline | string collect)
    commandline --function repaint
end

# Prints notes under the line, or over any for the same line. The repaint then climbs to the prompt's first row, so
# leave it that many rows.
function _sayso_show --argument-names notes
    # A prompt can take longer than the answer. Its last shape here will do, unless the line comes near the margin.
    if test "$_sayso_prompt_for" != "$PWD $_sayso_failed" -o (string length --visible -- "$_sayso_prompt[-1]$(commandline)")[1] -gt (math $COLUMNS - 20)
        set -g _sayso_prompt (fish_prompt 2>/dev/null)
        set -g _sayso_prompt_for "$PWD $_sayso_failed"
    end
    set -l prompt $_sayso_prompt
    set -l before_cursor (string length --visible -- "$prompt[-1]$(commandline --cut-at-cursor)")[1]
    set -l whole (string length --visible -- "$prompt[-1]$(commandline)")[1]
    set -l rows_above (math --scale 0 "max(0, $(count $prompt) - 1) + $before_cursor / $COLUMNS + $(commandline --line) - 1")
    set -l rows_below (math "floor($whole / $COLUMNS) - floor($before_cursor / $COLUMNS)")
    if test $_sayso_rows -gt 0
        printf '\r\e[%dA' (math $rows_above + $_sayso_rows)
    else
        printf '%s\n' (string repeat --count $rows_below \n | string collect --no-trim-newlines --allow-empty)
    end
    printf '\e[J%s\n' $notes
    for row in (string repeat --count $rows_above x | string split '')
        echo
    end
    set -g _sayso_rows (string split \n -- $notes | count)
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
    test -n "$_sayso_outcome" -a $last_status = 0; and _sayso_event ran $_sayso_outcome | command sayso widget
    set -g _sayso_failed
    # A command that a signal ended has no fault to mend.
    test $last_status -gt 0 -a \( $last_status -lt 129 -o $last_status -gt 159 \); and set -g _sayso_failed $argv[1]
end

function _sayso_reset --on-event fish_prompt --on-event fish_cancel
    for name in state outcome line listed ours
        set -g _sayso_$name
    end
    set -g _sayso_rows 0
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
