# sayso for zsh. In ~/.zshrc:  eval "$(sayso init zsh)"
# Ctrl-G turns English into a command, and so does Enter on a "# request" line. The helper decides everything else.

typeset -g _sayso_state _sayso_notes _sayso_socket _sayso_socket_home

# Sets $event to the message for the key $1.
_sayso_event() {
  local name
  local -a fields=(
    op=key "key=$1" "line=$BUFFER" "state=$_sayso_state" "waiting=$(( PENDING + KEYS_QUEUED_COUNT ))"
    shell=zsh "version=$ZSH_VERSION" "cwd=$PWD" "width=$COLUMNS" "functions=${(j: :)${(@k)functions[(I)[^_]*]}}"
  )
  for name in PATH HOME MANPATH ${(k)parameters[(I)SAYSO_*]}; do fields+=("env.$name=${(P)name}"); done
  for name in ${(k)aliases}; do fields+=("alias.$name=$aliases[$name]"); done
  event="${(pj:\0:)fields}"$'\0\0'
}

# Opens the helper's socket as $REPLY. Only finding or starting the helper takes a process.
_sayso_connect() {
  [[ $_sayso_socket_home == "$UID:$SAYSO_HOME" && -O $_sayso_socket ]] && zsocket $_sayso_socket 2>/dev/null && return
  _sayso_socket=$(command sayso socket 2>&1) || { failure=${_sayso_socket#sayso: }; return 1 }
  _sayso_socket_home=$UID:$SAYSO_HOME
  zsocket $_sayso_socket 2>/dev/null
}

# Moves the keys typed so far to $typed, all but Enter.
_sayso_take_keys() {
  local key
  while (( PENDING + KEYS_QUEUED_COUNT )) && read -k 1 key; do
    [[ $key == [$'\r\n'] ]] || typed+=$key
  done
}

# Sends $event and waits for $edit. A helper that is at work keeps saying so; one that is silent hangs.
_sayso_exchange() {
  local fd=$1 received chunk
  local -a spinner=('|' / - '\')
  local -i frame quiet_ticks
  syswrite -o $fd -- $event 2>/dev/null
  until [[ $received == *$'\0\0' || -n $failure ]]; do
    sysread -i $fd -s 65536 -t 0.05 chunk
    case $? in
      0) received+=$chunk quiet_ticks=0 ;;
      4) (( ++quiet_ticks > 80 )) && failure='the helper does not answer: `sayso stop` ends it' ;;
      *) break ;;
    esac
    while [[ $received == working=$'\0\0'* ]]; do
      received=${received#working=$'\0\0'}
      zle -M "  $spinner[frame++ % 4 + 1] thinking (Ctrl-C cancels)"
      zle -R
    done
    (( frame )) && _sayso_take_keys
  done
  exec {fd}>&-
  [[ $received == error=* ]] && failure=${${received#error=}%$'\0\0'}
  [[ $received == edit=*$'\0\0' && -z $failure ]] && edit=${${received#edit=}%$'\0\0'}
}

# Handles the key $1. Fails if the line is to be accepted as usual.
_sayso_key() {
  emulate -L zsh
  local event edit failure typed REPLY
  trap 'failure=cancelled' INT
  trap : PIPE
  _sayso_event $1
  if [[ $1 == enter && $BUFFER != '# '* ]]; then
    # The guards on an answer need no helper, so that a hung one cannot keep a line from running.
    edit=$(print -rn -- $event | command sayso widget 2>/dev/null) || return 1
  else
    # A helper that was upgraded or killed is started again, once.
    repeat 2 { [[ -z $edit$failure ]] && _sayso_connect && _sayso_exchange $REPLY }
  fi
  local -a fields=("${(@ps:\x1f:)edit}")
  case $fields[1] in
    accept) zle -M ''; _sayso_reset; return 1 ;;
    replace) zle split-undo; BUFFER=$fields[2]; CURSOR=${fields[3]:-$#BUFFER}; POSTDISPLAY= ;;
    keep) ;;
    *) fields=(keep '' '' "  sayso  ${(V)failure:-the helper ended before it answered}" "$_sayso_state") ;;
  esac
  _sayso_state=$fields[5] _sayso_notes=${fields[4]:-$_sayso_notes}
  [[ $fields[1] == replace ]] && _sayso_notes=$fields[4]
  _sayso_notes_line=$BUFFER
  zle -M -- $_sayso_notes
  zle -R
  [[ -z $typed ]] || zle -U -- $typed
}

_sayso_ask() { _sayso_key ask }

_sayso_enter() {
  if [[ $CONTEXT == start && ( -n $_sayso_state || $BUFFER == '# '* ) ]] && _sayso_key enter; then
    return 0
  fi
  zle _sayso_earlier_accept_line -- "$@"
}

# Notes and previews describe one line, so they go as soon as it is edited.
_sayso_redraw() {
  [[ -z $_sayso_notes || $BUFFER == "$_sayso_notes_line" || -z $_sayso_notes_line ]] && return
  _sayso_notes=
  zle -M ''
}

_sayso_reset() { _sayso_state= _sayso_notes= }

_sayso_bind() {
  emulate -L zsh
  local keymap
  for keymap in emacs viins vicmd; do
    # A stock binding may be replaced, the user's own may not.
    [[ $(bindkey -M $keymap '^G') == *' '(send-break|list-expand|undefined-key) ]] && bindkey -M $keymap '^G' sayso
  done
  return 0
}

() {
  emulate -L zsh
  [[ -o interactive ]] && zmodload zsh/zle zsh/net/socket zsh/system zsh/parameter zsh/zleparameter || return 0
  typeset -g _sayso_notes_line
  zle -N sayso _sayso_ask
  _sayso_bind
  (( $+widgets[_sayso_earlier_accept_line] )) && return 0
  zle -A accept-line _sayso_earlier_accept_line
  zle -N accept-line _sayso_enter
  autoload -Uz add-zsh-hook add-zle-hook-widget
  add-zsh-hook precmd _sayso_reset
  add-zle-hook-widget line-pre-redraw _sayso_redraw
  # zsh-vi-mode resets the keymaps after the rc file has run.
  typeset -ga zvm_after_init_commands
  zvm_after_init_commands+=(_sayso_bind)
}
