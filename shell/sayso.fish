# sayso for fish 3.6 or later. In ~/.config/fish/config.fish:  sayso init fish | source
# Ctrl-G turns English into a command, and so does Enter on a "# request" line. The helper decides everything else.

function _sayso_event --argument-names key line
    printf '%s\0' op=key key=$key "line=$line" "state=$_sayso_state" shell=fish version=$version cwd=$PWD width=$COLUMNS
    for name in PATH HOME MANPATH NO_COLOR (set --names | string match 'SAYSO_*')
        printf 'env.%s=%s\0' $name "$$name"
    end
    # An alias is a function whose description holds its text.
    for name in (commandline --tokenize)
        functions --query -- $name; or continue
        set -l description (functions --details --verbose -- $name)[5]
        set -l body (string replace --filter --regex '^alias [^= ]+[= ]' '' -- $description)
        and printf 'alias.%s=%s\0' $name $body
    end
    printf 'functions=%s\0\0' (functions --names | string join ' ')
end

# Handles the key. Fails if the line is to be accepted as usual.
function _sayso_key --argument-names key
    _sayso_event $key (commandline | string collect) | command sayso widget |
        read --local --null --delimiter \x1f action line cursor notes state typed
    contains -- "$action" keep replace; or return 1
    set -g _sayso_state $state
    if test -n "$notes"
        _sayso_show $notes
    end
    if test $action = replace
        commandline --replace -- $line
        test -n "$cursor"; and commandline --cursor $cursor
    end
    test -n "$typed"; and commandline --insert -- $typed
    commandline --function repaint
end

# Prints notes under the line. The repaint then climbs to the prompt's first row, so leave it that many rows.
function _sayso_show --argument-names notes
    set -l prompt (fish_prompt 2>/dev/null)
    set -l before_cursor (string length --visible -- "$prompt[-1]$(commandline --cut-at-cursor)")[1]
    set -l whole (string length --visible -- "$prompt[-1]$(commandline)")[1]
    set -l rows_above (math --scale 0 "max(0, $(count $prompt) - 1) + $before_cursor / $COLUMNS + $(commandline --line) - 1")
    set -l rows_below (math "floor($whole / $COLUMNS) - floor($before_cursor / $COLUMNS)")
    printf '%s' (string repeat --count $rows_below \n | string collect --no-trim-newlines --allow-empty)
    printf '\n\e[J%s\n' $notes
    for row in (string repeat --count $rows_above x | string split '')
        echo
    end
end

function _sayso_ask
    _sayso_key ask
end

function _sayso_enter
    if not commandline --paging-mode; and not commandline --search-mode
        if test -n "$_sayso_state"; or string match --quiet '# *' -- (commandline)[1]
            _sayso_key enter; and return
        end
    end
    set -g _sayso_state
    test "$fish_bind_mode" = default -a "$fish_key_bindings" = fish_vi_key_bindings; and set fish_bind_mode insert
    commandline --function execute
end

function _sayso_reset --on-event fish_prompt --on-event fish_cancel
    set -g _sayso_state
end

if status is-interactive
    for mode in default insert
        bind --mode $mode \cg _sayso_ask
        bind --mode $mode \r _sayso_enter
        bind --mode $mode \n _sayso_enter
    end
end
