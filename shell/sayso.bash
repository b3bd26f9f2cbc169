# shellcheck shell=bash
# sayso for bash 4 or later. In ~/.bashrc:  eval "$(sayso init bash)"
# Ctrl-G turns English into a command, and so does Enter on a "# request" line. The helper decides everything else.
#
# No function can press a key. So each of our keys is a macro of two private ones, which all start with \C-x\C-_: the
# first calls a function, and that binds the second, n, to what is to happen next.

# This runs in the shell itself, which Ctrl-C during an assignment in brackets would end.
_sayso_event() {
  local name count=0 IFS=$' \t\n'
  local -a fields
  printf '%s\0' op=key "key=$1" "line=${READLINE_LINE-}" "cursor=${READLINE_POINT-}" "state=$_sayso_state" \
    "trigger=$_sayso_trigger" "failed=$_sayso_failed" shell=bash "version=$BASH_VERSION" "cwd=$PWD" "width=${COLUMNS-}" \
    "caller=$$:${HOME-}:${SAYSO_HOME-}:${SAYSO_RUNTIME_DIR-}:${XDG_CONFIG_HOME-}:${XDG_DATA_HOME-}"
  for name in PATH HOME MANPATH NO_COLOR "${!SAYSO_@}"; do fields[count++]="env.$name=${!name-}"; done
  # bash builds BASH_ALIASES anew at each use.
  set -- ${BASH_ALIASES[@]+"${BASH_ALIASES[@]}"}
  for name in "${!BASH_ALIASES[@]}"; do fields[count++]="alias.$name=$1" && shift; done
  printf '%s\0' "${fields[@]}"
  printf functions=
  compgen -A function -X '_*' || true
  printf '\0\0'
}

# Whether this shell has a relay, and nothing has stopped it.
_sayso_has_relay() {
  local stat
  [[ -p $_sayso_relay/3 ]] && read -r stat <"$_sayso_relay/../stat" && [[ $stat != *') T '* ]]
}

# Sets $edit for the key $1. The event's pipe is opened for reading too, as one with no reader would end the shell.
_sayso_relayed() {
  _sayso_has_relay || { [[ -d /proc/self/fd ]] && _sayso_relay=$(exec sayso relay $$); } || return
  { _sayso_event "$1" 9<>"$_sayso_relay/3" >&9 && IFS='' read -r -d '' edit; } <"$_sayso_relay/4"
}

# Sets the fields of $edit. A here-string may need room on a disk, and patterns take seven times as long.
_sayso_split() {
  local IFS=$'\x1f' options=$-
  set -f
  # shellcheck disable=SC2086
  set -- $edit
  [[ $options == *f* ]] || set +f
  action=$1 line=$2 cursor=$3 notes=$5 _sayso_state=$6 typed=${7-}
}

# Handles the key $1. Fails if the key is to do what it does without sayso.
_sayso_key() {
  local edit action line cursor notes typed
  # Without a relay, this takes one process fewer than a pipeline.
  _sayso_relayed "$1" 2>/dev/null || edit=$(exec sayso widget < <(_sayso_event "$1")) || return 1
  _sayso_split
  if [[ $action == accept ]]; then
    READLINE_LINE=${line:-$READLINE_LINE} _sayso_outcome=$_sayso_state _sayso_state=''
    return 1
  fi
  [[ $action == swap || $READLINE_LINE == "$_sayso_line" && -n $_sayso_line ]] || _sayso_rows=0
  [[ $action != keep ]] || line=$READLINE_LINE cursor=${cursor:-$READLINE_POINT}
  [[ $action == keep ]] || _sayso_listed=${1/#[!t]*/}
  cursor=${cursor:-${#line}}
  _sayso_line=${line:0:cursor}$typed${line:cursor} _sayso_cursor=$((cursor + ${#typed}))
  [[ -z $notes ]] || _sayso_show "$notes" >&2
  if [[ $action == swap ]]; then
    _sayso_bind_next '"\C-x\C-_u\C-x\C-_p"'
  else
    _sayso_put
    _sayso_bind_next redraw-current-line
  fi
}

_sayso_put() {
  READLINE_LINE=$_sayso_line READLINE_POINT=$_sayso_cursor
  # Before version 5, bash counts bytes.
  ((_sayso_cursor < ${#_sayso_line})) || READLINE_POINT=$((_sayso_cursor * 4))
}

# Prints notes above the prompt, over any for the same line. bash draws only the prompt's last row again, so any
# others are moved down here.
_sayso_show() {
  local prompt='' breaks joined=${1//$'\n'/}
  ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) && prompt=${PS1@P}
  breaks=${prompt//[!$'\n']/}
  ((${#breaks} + _sayso_rows == 0)) || printf '\e[%dA\e[J' $((${#breaks} + _sayso_rows))
  printf '%s\n' "$1"
  prompt=${prompt%$'\n'*}
  [[ -z $breaks ]] || printf '%s\n' "${prompt//[$'\1\2']/}"
  _sayso_rows=$((${#1} - ${#joined} + 1))
}

_sayso_is_request() { [[ -z $_sayso_continuing && -n $_sayso_trigger && $READLINE_LINE == "$_sayso_trigger"* ]]; }

_sayso_ask() { _sayso_key ask || _sayso_bind_next redraw-current-line; }

_sayso_enter() {
  _sayso_take_tab
  { _sayso_is_request || [[ -z $_sayso_continuing && -n $_sayso_state ]]; } && _sayso_key enter && return
  # Until the next prompt, lines belong to a here-document, an unfinished command or `read -e`.
  [[ -n $_sayso_continuing || -z $READLINE_LINE ]] || _sayso_last=$READLINE_LINE
  _sayso_hook && _sayso_continuing=1
  _sayso_state=
  _sayso_bind_next '"\C-x\C-_m"'
}

# On an ordinary line, Tab is handed back until the next, so that a second Tab lists or cycles as it always did.
_sayso_tab() {
  { _sayso_is_request || [[ -n $_sayso_listed && $READLINE_LINE == "$_sayso_line" ]]; } && _sayso_key tab && return
  _sayso_bind_next '"\C-x\C-_i"'
  _sayso_bind '"\C-i": "\C-x\C-_i"'
  _sayso_lent_tab=1 _sayso_rows=0
}

_sayso_take_tab() {
  [[ -z $_sayso_lent_tab ]] || _sayso_bind '"\C-i": "\C-x\C-_t\C-x\C-_n"'
  _sayso_lent_tab=
}

_sayso_bind() {
  bind -m emacs "$@"
  bind -m vi-insert "$@"
  bind -m vi-command "$@"
}

_sayso_bind_next() {
  [[ $1 == "$_sayso_next" ]] || _sayso_bind "\"\\C-x\\C-_n\": $1"
  _sayso_next=$1
}

_sayso_forget() { _sayso_state='' _sayso_continuing='' _sayso_outcome='' _sayso_line='' _sayso_listed='' _sayso_rows=0; }

# Our hook must see the command's status: it comes first, or after a plugin that hands the status on.
_sayso_hook() {
  case ${PROMPT_COMMAND-} in
    _sayso_reset*) return ;;
    starship_precmd* | __bp_*) [[ ${PROMPT_COMMAND[*]}${STARSHIP_PROMPT_COMMAND-} == *_sayso_reset* ]] && return ;;
  esac
  printf -v PROMPT_COMMAND %s "_sayso_reset${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}" 2>/dev/null
}

_sayso_reset() {
  local status=$?
  # starship calls the hooks that were there before it, but loses the status.
  [[ ${FUNCNAME[*]} != *starship_precmd* ]] || status=${STARSHIP_CMD_STATUS-$status}
  [[ -z $_sayso_outcome || $status != 0 ]] || _sayso_state=$_sayso_outcome _sayso_event ran | command sayso widget
  [[ -z $_sayso_last ]] || _sayso_failed=''
  # A command that a signal ended has no fault to mend.
  ((status == 0 || status > 128 && status < 160)) || _sayso_failed=${_sayso_last:-$_sayso_failed}
  _sayso_last=''
  _sayso_forget
  _sayso_take_tab
  return "$status"
}

# Sets $bound to what the key $1 does by $listing, and $flag to the option that binds it. Fails if that is ours.
_sayso_find() {
  local before=${listing%%$'\n'\""$1"\"*}
  bound=${listing:${#before}+${#1}+3:999} flag=-x
  bound=${bound%%$'\n'*} bound=${bound#:} bound=${bound# }
  [[ $before != *$'\v'* ]] || flag=''
  [[ $bound != '"\C-x\C-_'* ]]
}

# Enter and Tab go on to what they did before. A stock binding of our key is replaced; the user's own is not, and
# `sayso doctor` is told of it.
_sayso_install() {
  local listings listing keymap bound flag changed='' LC_ALL=C
  _sayso_bind '"\C-x\C-_u": undo'
  # Each keymap's commands and macros. Listing functions is slow, so that is done only for the one in use, and only
  # where it is not stock.
  listings=$(bind -q accept-line; bind -q complete; bind -q abort) || true
  [[ $listings == *'"\C-j", "\C-m"'*'"\C-i"'*'"\C-g"'* ]] || { [[ -o vi ]] && changed=vi-insert || changed=emacs; }
  listings=$(for keymap in emacs vi-insert vi-command; do
    echo
    bind -m "$keymap" -X 2>/dev/null
    printf '\v\n'
    bind -m "$keymap" -s
    [[ $keymap != "$changed" ]] || bind -m "$keymap" -p
    printf '\f'
  done)
  for keymap in emacs vi-insert vi-command; do
    # shellcheck disable=SC2016 # Passing "$_" on keeps it for the user's next command.
    for bound in ask enter tab put; do bind -m "$keymap" -x "\"\\C-x\\C-_${bound:0:1}\": _sayso_$bound"' "$_"'; done
    listing=${listings%%$'\f'*} listings=${listings:${#listing}+1}
    if _sayso_find '\C-m'; then
      bind -m "$keymap" ${flag:+"$flag"} "\"\\C-x\\C-_m\": ${bound:-accept-line}"
      bind -m "$keymap" '"\C-m": "\C-x\C-_e\C-x\C-_n"'
    fi
    if _sayso_find '\C-j' && [[ -z ${bound#accept-line} ]]; then bind -m "$keymap" '"\C-j": "\C-m"'; fi
    if [[ -n $_sayso_trigger && -n $_sayso_uses_tab ]] && _sayso_find '\C-i'; then
      bind -m "$keymap" ${flag:+"$flag"} "\"\\C-x\\C-_i\": ${bound:-complete}"
      bind -m "$keymap" '"\C-i": "\C-x\C-_t\C-x\C-_n"'
    fi
    [[ -n $_sayso_keys ]] || continue
    if _sayso_find "$_sayso_keys" && [[ $bound == \"* || $_sayso_keys == '\C-g' && $bound != abort && -n ${bound#self-insert} ]]; then
      export SAYSO_KEY_CLASH="bash's $bound"
    else
      bind -m "$keymap" "\"$_sayso_keys\": \"\\C-x\\C-_a\\C-x\\C-_n\""
    fi
  done
  _sayso_hook || true
}

: "${_sayso_keys=\C-g}" "${_sayso_trigger=# }" "${_sayso_uses_tab=1}" "${_sayso_relay=}"
_sayso_last='' _sayso_failed='' _sayso_lent_tab='' _sayso_next=''
_sayso_forget
# Older versions cannot hand a function the line. With line editing off, there is no line to hand.
if [[ $- == *i* && ${BASH_VERSINFO[0]} -ge 4 && (-o emacs || -o vi) && -n $_sayso_keys$_sayso_trigger ]]; then
  _sayso_install
fi
