# The entry point for zsh's plugin managers. It loads the widget of the sayso on PATH, and is silent without one.

() {
  emulate -L zsh
  (( $fpath[(Ie)$1] )) || fpath+=($1)
  # oh-my-zsh has run compinit by now.
  if (( $+functions[compdef] )); then autoload -Uz _sayso && compdef _sayso sayso; fi
} "${${(%):-%x}:A:h}/completions"

_sayso_load() {
  add-zsh-hook -d precmd _sayso_load
  if whence -p sayso >/dev/null; then eval "$(command sayso init zsh)"; fi
}

# The rest of the rc file may yet put sayso on PATH.
autoload -Uz add-zsh-hook
if whence -p sayso >/dev/null; then _sayso_load; else add-zsh-hook precmd _sayso_load; fi
