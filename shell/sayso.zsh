# sayso for zsh. In ~/.zshrc:  eval "$(sayso init zsh)"
# Ctrl-G turns English into a command, and so does Enter on a "# request" line. The helper decides everything else.

# Sets $event to the message for the key $1.
_sayso_event() {
  local name
  local -a fields=(
    op=key "key=$1" "line=$BUFFER" "cursor=$CURSOR" "state=$_sayso_state" "waiting=$(( PENDING + KEYS_QUEUED_COUNT ))"
    "trigger=$_sayso_trigger" "failed=$_sayso_failed" shell=zsh "version=$ZSH_VERSION" "cwd=$PWD" "width=$COLUMNS"
    "comments=$options[interactivecomments]" "functions=${(j: :)${(@k)functions[(I)[^_]*]}}"
  )
  for name in PATH HOME MANPATH ${(k)parameters[(I)SAYSO_*]}; do fields+=("env.$name=${(P)name}"); done
  for name in ${(k)aliases}; do fields+=("alias.$name=$aliases[$name]"); done
  event="${(pj:\0:)fields}"$'\0\0'
}

# Opens the helper's socket as $REPLY, if it is known.
_sayso_open() {
  [[ $_sayso_socket_home == "$UID:$SAYSO_HOME" && -O $_sayso_socket ]] && zsocket $_sayso_socket 2>/dev/null
}

# The same, after finding or starting the helper, which alone takes a process.
_sayso_connect() {
  _sayso_open && return
  _sayso_socket=$(command sayso socket 2>&1) || { failure=${_sayso_socket#sayso: }; return 1 }
  _sayso_socket_home=$UID:$SAYSO_HOME
  _sayso_open
}

# Moves the keys typed so far to $typed.
_sayso_take_keys() {
  local key
  while (( PENDING + KEYS_QUEUED_COUNT )) && read -k 1 key; do typed+=$key; done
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
  _sayso_drop_hint
  _sayso_event $1
  if [[ $1 == enter ]] && ! _sayso_is_request; then
    # The guards on an answer need no helper, so that a hung one cannot keep a line from running.
    edit=$(print -rn -- $event | command sayso widget 2>/dev/null) || return 1
  else
    # A helper that was upgraded or killed is started again, once.
    repeat 2 { [[ -z $edit$failure ]] && _sayso_connect && _sayso_exchange $REPLY }
  fi
  # Action, line, cursor, blank, notes and state.
  local -a fields=("${(@ps:\x1f:)edit}")
  case $fields[1] in
    accept)
      BUFFER=${fields[2]:-$BUFFER} _sayso_outcome=$fields[6] _sayso_state= _sayso_notes=
      zle -M ''
      zle -U -- "$typed"
      return 1 ;;
    replace) zle split-undo; _sayso_undo=$UNDO_CHANGE_NO ;|
    swap) zle .undo $_sayso_undo ;|
    replace | swap) BUFFER=$fields[2]; CURSOR=$#BUFFER POSTDISPLAY= _sayso_notes= _sayso_listed=${${(M)1:#tab}:+$BUFFER} ;;
    keep) ;;
    *) fields=(keep '' '' 0 "  sayso  ${(V)failure:-the helper ended before it answered}" "$_sayso_state") ;;
  esac
  [[ -z $fields[3] ]] || { CURSOR=$fields[3]; _sayso_blank=("$LBUFFER" "$RBUFFER" $fields[4]) }
  _sayso_state=$fields[6] _sayso_notes=${fields[5]:-$_sayso_notes} _sayso_notes_line=$BUFFER _sayso_hint_line=$BUFFER
  zle -M -- "$_sayso_notes"
  zle -R
  zle -U -- "${typed//[$'\r\n']}"
}

_sayso_is_request() { [[ -n $_sayso_trigger && $CONTEXT == start && $BUFFER == "$_sayso_trigger"* ]] }

_sayso_ask() { _sayso_key ask }

_sayso_accept() { zle .accept-line }

_sayso_tab() { _sayso_key tab }

_sayso_enter() {
  if { [[ $CONTEXT == start && -n $_sayso_state ]] || _sayso_is_request } && _sayso_key enter; then
    return 0
  fi
  # By default zsh would run a comment as a command, redirections and all. This one only goes into the history.
  if [[ ! -o interactive_comments && $BUFFER == '# '* && $BUFFER != *$'\n'* ]] && _sayso_is_request; then
    print -rs -- "$BUFFER"
    POSTDISPLAY=$BUFFER BUFFER=
    zle .accept-line
  else
    zle _sayso_earlier_accept_line -- "$@"
  fi
}

# Tab is ours only on a request and its suggestions. On any other line it is not even wrapped.
_sayso_lend_tab() {
  if [[ -n $1 && -z $_sayso_earlier_tab ]]; then
    _sayso_earlier_tab=$(bindkey -L '^I')
    bindkey '^I' sayso-suggest
  elif [[ -z $1 && -n $_sayso_earlier_tab ]]; then
    eval $_sayso_earlier_tab
    _sayso_earlier_tab=
  fi
}

_sayso_drop_hint() {
  [[ -z $_sayso_hint_fd ]] || { zle -F $_sayso_hint_fd; exec {_sayso_hint_fd}>&- }
  if [[ -n $_sayso_hint ]]; then
    # Another plugin's key may have taken it for a suggestion of its own.
    [[ $BUFFER == "$_sayso_hint_line   ->"* ]] && BUFFER=$_sayso_hint_line
    [[ $POSTDISPLAY == *'-> '* ]] && POSTDISPLAY=
    region_highlight=("${(@)region_highlight:#*memo=sayso}")
  fi
  _sayso_hint= _sayso_hint_fd=
}

# Asks for the hint without waiting. If the helper is yet to be found, once for each prompt, that is done first.
_sayso_ask_hint() {
  local event REPLY
  trap : PIPE
  if _sayso_open; then
    _sayso_hint_fd=$REPLY
    _sayso_event hint
    syswrite -o $_sayso_hint_fd -- $event 2>/dev/null
  elif (( ! _sayso_sought++ )); then
    exec {_sayso_hint_fd}< <(command sayso socket 2>/dev/null </dev/null)
  fi
  [[ -z $_sayso_hint_fd ]] || zle -F -w $_sayso_hint_fd _sayso_take_hint
}

_sayso_take_hint() {
  emulate -L zsh
  local received
  sysread -i $1 -s 65536 received && [[ -z ${received::=${received//working=$'\0\0'}} ]] && return
  _sayso_drop_hint
  case $received in
    /*) _sayso_socket=${received%$'\n'} _sayso_socket_home=$UID:$SAYSO_HOME _sayso_hint_line= ;;
    edit=*) _sayso_hint=${"${(@ps:\x1f:)received}"[5]} ;;
  esac
  _sayso_redraw
  zle -R
}

_sayso_redraw() {
  emulate -L zsh
  # What is typed at a blank takes its place.
  if (( $#_sayso_blank )) && [[ $LBUFFER != "$_sayso_blank[1]" ]]; then
    [[ $LBUFFER == "$_sayso_blank[1]"* && $RBUFFER == "$_sayso_blank[2]" ]] && RBUFFER=${RBUFFER:$_sayso_blank[3]}
    _sayso_blank=()
  fi
  # Notes and previews describe one line, so they go as soon as it is edited.
  if [[ -n $_sayso_notes && -n $_sayso_notes_line && $BUFFER != "$_sayso_notes_line" ]]; then
    _sayso_notes=
    zle -M ''
  fi
  local is_request
  _sayso_is_request && is_request=1
  [[ -z $_sayso_uses_tab ]] || _sayso_lend_tab "$is_request${${(M)BUFFER:#$_sayso_listed}:+1}"
  if [[ $BUFFER != "$_sayso_hint_line" ]]; then
    _sayso_drop_hint
    _sayso_hint_line=$BUFFER
    [[ -n $is_request && -n $_sayso_uses_hint && $BUFFER != *$'\n'* ]] && (( ! PENDING )) && _sayso_ask_hint
  elif [[ -n $_sayso_hint && -z $POSTDISPLAY ]]; then
    POSTDISPLAY="   -> $_sayso_hint"
    [[ -n $NO_COLOR ]] || region_highlight+=("$#BUFFER $(( $#BUFFER + $#POSTDISPLAY )) fg=8 memo=sayso")
  fi
  return 0
}

_sayso_preexec() { _sayso_last=$1 }

_sayso_precmd() {
  local -i last_status=$?
  emulate -L zsh
  local event
  if [[ -n $_sayso_outcome ]] && (( last_status == 0 )); then
    _sayso_state=$_sayso_outcome _sayso_event ran
    print -rn -- $event | command sayso widget
  fi
  # A command that a signal ended has no fault to mend.
  (( last_status && last_status < 129 || last_status > 159 )) && _sayso_failed=$_sayso_last || _sayso_failed=
  _sayso_state= _sayso_notes= _sayso_outcome= _sayso_listed= _sayso_hint= _sayso_sought=0 _sayso_blank=()
  _sayso_lend_tab
  _sayso_drop_hint
  _sayso_join_autosuggestions
}

_sayso_join_autosuggestions() {
  [[ -z $ZSH_AUTOSUGGEST_CLEAR_WIDGETS || $ZSH_AUTOSUGGEST_CLEAR_WIDGETS == *sayso* ]] ||
    ZSH_AUTOSUGGEST_CLEAR_WIDGETS+=(sayso sayso-suggest)
}

# A stock binding may be replaced. The user's own may not, and `sayso doctor` is told of it.
_sayso_bind() {
  emulate -L zsh
  [[ -n $_sayso_keys ]] || return 0
  local keymap bound
  local -a keymaps=(emacs viins vicmd)
  local -a bindings=(${(f)"$(for keymap in $keymaps; do bindkey -M $keymap $_sayso_keys; done)"})
  for keymap bound in ${keymaps:^bindings}; do
    bound=${bound#* }
    if [[ $bound == (sayso|send-break|list-expand|undefined-key) || $_sayso_keys != '^G' && $widgets[.$bound] == builtin ]]; then
      bindkey -M $keymap $_sayso_keys sayso
    else
      export SAYSO_KEY_CLASH="zsh's $bound"
    fi
  done
}

() {
  emulate -L zsh
  [[ -o interactive ]] && zmodload zsh/zle zsh/net/socket zsh/system zsh/parameter zsh/zleparameter || return 0
  typeset -g _sayso_keys=${_sayso_keys-^G} _sayso_trigger=${_sayso_trigger-'# '}
  typeset -g _sayso_uses_tab=${_sayso_uses_tab-1} _sayso_uses_hint=${_sayso_uses_hint-1}
  typeset -g _sayso_{state,notes,notes_line,socket,socket_home,last,failed,outcome,listed,earlier_tab,undo,sought}
  typeset -g _sayso_hint{,_line,_fd}
  typeset -ga _sayso_blank
  # Before 5.9, one plugin cannot tell its own highlights from another's.
  [[ $ZSH_VERSION == 5.[0-8]* ]] && _sayso_uses_hint=
  zle -N sayso _sayso_ask
  zle -N sayso-suggest _sayso_tab
  zle -N _sayso_take_hint
  _sayso_bind
  _sayso_join_autosuggestions
  (( $+widgets[_sayso_earlier_accept_line] )) || [[ -z $_sayso_keys$_sayso_trigger ]] && return 0
  # A second name for a builtin widget would confuse the plugins that wrap them all.
  zle -N _sayso_earlier_accept_line _sayso_accept
  [[ $widgets[accept-line] == builtin ]] || zle -A accept-line _sayso_earlier_accept_line
  zle -N accept-line _sayso_enter
  autoload -Uz add-zsh-hook add-zle-hook-widget
  add-zsh-hook preexec _sayso_preexec
  add-zsh-hook precmd _sayso_precmd
  add-zle-hook-widget line-pre-redraw _sayso_redraw
  # zsh-vi-mode resets the keymaps after the rc file has run.
  typeset -ga zvm_after_init_commands
  zvm_after_init_commands+=(_sayso_bind)
}
