# shellcheck shell=bash
# sayso for bash 4 or later. In ~/.bashrc:  eval "$(sayso init bash)"
# Ctrl-G turns English into a command, and so does Enter on a "# request" line. The helper decides everything else.

_sayso_event() {
  local name IFS=$' \t\n'
  printf '%s\0' op=key "key=$1" "line=$READLINE_LINE" "state=$_sayso_state" shell=bash "version=$BASH_VERSION" \
    "cwd=$PWD" "width=${COLUMNS-}"
  for name in PATH HOME MANPATH NO_COLOR "${!SAYSO_@}"; do printf 'env.%s=%s\0' "$name" "${!name-}"; done
  for name in "${!BASH_ALIASES[@]}"; do printf 'alias.%s=%s\0' "$name" "${BASH_ALIASES[$name]}"; done
  printf functions=
  compgen -A function -X '_*'
  printf '\0\0'
}

# Handles the key $1. Fails if the line is to be accepted as usual.
_sayso_key() {
  local edit action line cursor notes typed
  edit=$(_sayso_event "$1" | command sayso widget) || return 1
  IFS=$'\x1f' read -r -d '' action line cursor notes _sayso_state typed <<<"$edit" || true
  typed=${typed%$'\n'}
  [[ $action == accept ]] && return 1
  if [[ $action == replace ]]; then
    READLINE_LINE=$line
    READLINE_POINT=${cursor:-$((${#line} * 4))} # past the end, whether this bash counts bytes or characters
  fi
  if [[ -n $typed ]]; then
    READLINE_LINE=${READLINE_LINE:0:READLINE_POINT}$typed${READLINE_LINE:READLINE_POINT}
    READLINE_POINT=$((READLINE_POINT + ${#typed}))
  fi
  [[ -z $notes ]] || _sayso_show "$notes" >&2
  return 0
}

# Prints notes above the prompt. bash draws only the prompt's last row again, so any others are moved down here.
_sayso_show() {
  local prompt='' breaks
  ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) && prompt=${PS1@P}
  breaks=${prompt//[!$'\n']/}
  if [[ -n $breaks ]]; then
    prompt=${prompt%$'\n'*}
    printf '\e[%dA\e[J%s\n%s\n' "${#breaks}" "$1" "${prompt//[$'\1\2']/}"
  else
    printf '%s\n' "$1"
  fi
}

_sayso_ask() { _sayso_key ask || true; }

# No function can press Enter, so Enter is a macro of two private keys. This is the first, and it binds the second.
_sayso_enter() {
  local next=accept-line
  if [[ -z $_sayso_continuing && (-n $_sayso_state || $READLINE_LINE == '# '*) ]] && _sayso_key enter; then
    next=redraw-current-line
  elif [[ ${PROMPT_COMMAND[*]-} == *_sayso_reset* ]]; then
    # Until the next prompt, lines belong to a here-document, an unfinished command or `read -e`.
    _sayso_continuing=1
  else
    _sayso_state=
  fi
  [[ $next == "$_sayso_next" ]] || _sayso_bind_next "$next"
}

_sayso_bind_next() {
  local keymap
  for keymap in emacs vi-insert vi-command; do bind -m "$keymap" "\"\\C-x\\C-_n\": $1"; done
  _sayso_next=$1
}

_sayso_reset() {
  local status=$?
  _sayso_state='' _sayso_continuing=''
  return "$status"
}

_sayso_install() {
  local keymap
  _sayso_state='' _sayso_continuing=''
  # Passing "$_" on keeps it for the user's next command.
  # shellcheck disable=SC2016
  for keymap in emacs vi-insert vi-command; do
    bind -m "$keymap" -x '"\C-g": _sayso_ask "$_"'
    bind -m "$keymap" -x '"\C-x\C-_e": _sayso_enter "$_"'
    bind -m "$keymap" '"\C-m": "\C-x\C-_e\C-x\C-_n"'
    bind -m "$keymap" '"\C-j": "\C-x\C-_e\C-x\C-_n"'
  done
  _sayso_bind_next accept-line
  [[ ${PROMPT_COMMAND[*]-} == *_sayso_reset* ]] || PROMPT_COMMAND=_sayso_reset${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}
}

# Older versions cannot hand a function the line. With line editing off, there is no line to hand.
if [[ $- == *i* && ${BASH_VERSINFO[0]} -ge 4 && (-o emacs || -o vi) ]]; then
  _sayso_install
fi
