#!/bin/bash
# Records docs/demo.svg: the sayso on PATH, in a real zsh, in a sandbox with a few files.
# It needs asciinema 2, termtosvg, bwrap, and an installation in SAYSO_HOME.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir -p "$scratch/home/shop/"{logs/archive,src}
truncate -s 3M "$scratch/home/shop/logs/"{app,db,archive/2024}.log
touch -d '90 days ago' "$scratch/home/shop/logs/"{db,archive/2024}.log
printf '# TODO: round the total\n' >"$scratch/home/shop/src/cart.py"
# shellcheck disable=SC2016 # zsh expands it
printf '%s\n' "PS1='%F{green}%~%f $ '" 'eval "$(sayso init zsh)"' >"$scratch/home/.zshrc"

# press TEXT KEY SECONDS
press() {
  for ((at = 0; at < ${#1}; at++)); do printf %s "${1:at:1}" && sleep 0.04; done
  sleep 0.6 && printf %b "$2" && sleep "$3"
}

keys() {
  sleep 1
  press 'python files that contain TODO' '\a' 2.5
  press '' '\r' 1
  press 'delete log files older than 30 days except in archive' '\a' 5
  press '' '\025\004' 0
}

shell=(bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --tmpfs /home --bind "$scratch/home" /home/dev
  --ro-bind "$(command -v sayso)" /home/bin/sayso --ro-bind "$SAYSO_HOME" /home/sayso --chdir /home/dev/shop
  env -i HOME=/home/dev PATH=/home/bin:/usr/bin:/bin SAYSO_HOME=/home/sayso TERM=xterm-256color LANG=C.UTF-8 zsh -i)
keys | asciinema rec --quiet --cols 92 --rows 13 --command "${shell[*]@Q}" "$scratch/demo.cast" >/dev/null
termtosvg render "$scratch/demo.cast" docs/demo.svg --template window_frame --min-frame-duration 60
