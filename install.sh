#!/bin/sh
# Installs sayso under ~/.local, from an archive or by building it for this CPU, and sets it up. Or removes it.
set -eu

usage() {
  cat <<'TEXT'
Usage: ./install.sh [--yes] [--no-model] [--tldr PATH_OR_URL] [--archive FILE | --gpu metal|cuda|rocm|vulkan]
       ./install.sh --uninstall [--yes] [--purge]

  --yes        accept every offer: build tools, the model's download and the line in your shells' rc files;
               with --uninstall, deleting the downloads
  --no-model   install no language model
  --tldr       take the tldr archive from here, not from its official release
  --archive    install this release archive, and compile nothing; so does the install.sh inside one
  --gpu        run the language model on a GPU, whose toolkit must be installed; Apple silicon gets metal anyway
  --uninstall  remove sayso and its lines in your rc files, and keep your settings and all that it learned
  --purge      delete those too
TEXT
}

misused() {
  usage >&2
  exit 2
}

MINIMUM_RUST=90
MARK='# sayso: English at the prompt, then Ctrl-G'
source_folder=$(cd "$(dirname "$0")" && pwd)
yes='' no_model='' tldr='' gpu='' archive='' uninstall='' purge=''

while [ $# -gt 0 ]; do
  case $1 in
    --yes | -y) yes=--yes ;;
    --no-model) no_model=--no-model ;;
    --tldr) [ -n "${2-}" ] || misused; tldr=$2; shift ;;
    --gpu) [ -n "${2-}" ] || misused; gpu=$2; shift ;;
    --archive) [ -n "${2-}" ] || misused; archive=$2; shift ;;
    --uninstall) uninstall=1 ;;
    --purge) purge=1 ;;
    --help | -h) usage; exit 0 ;;
    *) misused ;;
  esac
  shift
done
if [ -n "$uninstall" ]; then [ -z "$no_model$tldr$gpu$archive" ]; else [ -z "$purge" ]; fi || misused

# shellcheck source=scripts/tools.sh
. "$source_folder/scripts/tools.sh"

# As in sayso itself, an XDG folder counts only if it is absolute.
case ${XDG_DATA_HOME-} in /*) data=$XDG_DATA_HOME ;; *) data=$HOME/.local/share ;; esac
case ${XDG_CONFIG_HOME-} in /*) config=$XDG_CONFIG_HOME ;; *) config=$HOME/.config ;; esac
program=$HOME/.local/bin/sayso

# Calls $1 with each file that goes with the program: its name in the source or archive, and its place.
each_file() {
  "$1" completions/sayso.bash "$data/bash-completion/completions/sayso"
  "$1" completions/sayso.fish "$data/fish/vendor_completions.d/sayso.fish"
  "$1" completions/_sayso "$data/zsh/site-functions/_sayso"
  # man looks beside each folder of PATH, whatever XDG_DATA_HOME says.
  "$1" man/sayso.1 "$HOME/.local/share/man/man1/sayso.1"
}

# Calls $1 with each shell, its rc file, and the two lines for it.
# shellcheck disable=SC2016 # these lines are expanded when the rc file is read
each_rc() {
  on_path='case :$PATH: in *:"$HOME/.local/bin":*) ;; *) export PATH="$HOME/.local/bin:$PATH" ;; esac'
  "$1" zsh "${ZDOTDIR:-$HOME}/.zshrc" "$on_path" 'eval "$(sayso init zsh)"'
  "$1" bash "$HOME/.bashrc" "$on_path" 'eval "$(sayso init bash)"'
  "$1" fish "$config/fish/config.fish" 'fish_add_path --path ~/.local/bin' 'sayso init fish | source'
}

has_rust() {
  minor=$(cargo --version 2>/dev/null | sed -n 's/^cargo 1\.\([0-9]*\).*/\1/p')
  [ "${minor:-0}" -ge $MINIMUM_RUST ]
}

ensure_rust() {
  has_rust || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  has_rust && return
  agree "sayso needs Rust 1.$MINIMUM_RUST or later. Install it with rustup?" || fail "install Rust from https://rustup.rs first"
  if has rustup; then
    rustup toolchain install stable --profile minimal && export RUSTUP_TOOLCHAIN=stable
  else
    has curl || install_packages curl
    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --profile minimal --no-modify-path
  fi || true
  has_rust || fail "could not get Rust: install it from https://rustup.rs and run this again"
}

build() {
  ensure_build_tools
  ensure_rust
  echo "Building sayso for this CPU. That takes several minutes."
  target=${CARGO_TARGET_DIR:-$source_folder/target}
  [ -n "$gpu" ] || [ "$(uname -sm)" != 'Darwin arm64' ] || gpu=metal
  (cd "$source_folder" && RUSTFLAGS="-C target-cpu=native" cargo build --release --locked --target-dir "$target" ${gpu:+--features "$gpu"})
  case $target in /*) ;; *) target=$source_folder/$target ;; esac
}

# Checks the archive, and makes its content the source folder.
unpack() {
  [ -f "$archive" ] || fail "there is no file $archive"
  if [ -f "$archive.sha256" ]; then
    [ "$(sha256 <"$archive")" = "$(cut -d ' ' -f 1 <"$archive.sha256")" ] ||
      fail "$archive does not match its checksum: download it again"
  else
    echo "There is no $archive.sha256, so the archive is not verified."
  fi
  source_folder=$(mktemp -d)
  trap 'rm -rf "$source_folder"' EXIT
  { tar -xzf - -C "$source_folder" --strip-components 1 <"$archive" && [ -f "$source_folder/bin/sayso" ]; } ||
    fail "$archive is not an archive of sayso"
}

# By a rename, so that a running helper's file is never rewritten, and only if it runs here.
install_program() {
  mkdir -p "$(dirname "$program")"
  { cp "$1" "$program.new" && chmod 755 "$program.new" && "$program.new" --version >/dev/null; } || {
    rm -f "$program.new"
    fail "cannot run this build on $(uname -sm), so nothing was installed or downloaded"
  }
  mv -f "$program.new" "$program"
}

install_file() {
  mkdir -p "$(dirname "$2")"
  cp "$source_folder/$1" "$2.new"
  chmod 644 "$2.new"
  mv -f "$2.new" "$2"
}

offer_rc() {
  has "$1" || return 0
  grep -qs "sayso init $1" "$2" && return
  if agree "Load sayso in $2?"; then
    mkdir -p "$(dirname "$2")"
    # Only a file that is made here starts with the mark.
    { [ ! -e "$2" ] || echo >>"$2"; } && printf '%s\n' "$MARK" "$3" "$4" >>"$2" || echo "Could not write $2."
  else
    printf 'To load it, add to %s:\n  %s\n  %s\n' "$2" "$3" "$4"
  fi
}

install_all() {
  if [ -n "$archive" ] || [ -f "$source_folder/bin/sayso" ]; then
    [ -z "$gpu" ] || fail "--gpu needs a build from the source, not an archive"
    [ -z "$archive" ] || unpack
    install_program "$source_folder/bin/sayso"
  else
    build
    install_program "$target/release/sayso"
  fi
  each_file install_file
  echo "Installed $program."

  # Recipes need no download, so sayso works whatever comes of this.
  "$program" setup ${yes:+"$yes"} ${no_model:+"$no_model"} ${tldr:+--tldr "$tldr"} ||
    echo "Set-up did not finish. sayso works from its recipes; run \`sayso setup\` again later."
  each_rc offer_rc

  example='python files over 1 MB changed this week'
  printf '\n$ sayso ask %s\n' "$example"
  "$program" ask "$example"
  printf '\nOpen a new shell, type what you want, and press Ctrl-G.\n'
}

remove_file() {
  if [ -f "$2" ]; then rm -f "$2" && echo "Removed $2."; fi
}

# Takes out our three lines, if they are as we wrote them, and the empty one above.
remove_rc() {
  [ -f "$2" ] || return 0
  mark=$(LC_ALL=C sed -n "/^$MARK\$/=" "$2" | tail -n 1)
  if [ -n "$mark" ] && [ "$(sed -n "$mark,$((mark + 2))p" "$2")" = "$(printf '%s\n' "$MARK" "$3" "$4")" ]; then
    first=$mark
    [ "$mark" = 1 ] || [ -n "$(sed -n "$((mark - 1))p" "$2")" ] || first=$((mark - 1))
    rest=$(mktemp)
    LC_ALL=C sed "$first,$((mark + 2))d" "$2" >"$rest"
    if [ "$mark" = 1 ] && [ ! -s "$rest" ] && [ ! -L "$2" ]; then
      rm -f "$2" "$rest" && echo "Removed $2, which held only sayso's lines."
    # Written in place, which keeps its links, owner and mode.
    elif cat "$rest" >"$2"; then
      rm -f "$rest" && echo "Removed sayso's lines from $2."
    else
      echo "Could not write $2. What it should hold is in $rest."
    fi
  fi
  if grep -qs "^[^#]*sayso init" "$2"; then echo "$2 still loads sayso: take that line out yourself."; fi
}

uninstall_all() {
  if [ -x "$program" ]; then
    for installation in '' ${SAYSO_HOME:+"$SAYSO_HOME"}; do
      SAYSO_HOME=$installation "$program" stop || true
      SAYSO_HOME=$installation "$program" agent server stop >/dev/null || true
    done
  fi
  each_rc remove_rc
  each_file remove_file
  remove_file '' "$program"

  set -- "$data/sayso/tldr.zip" "$data/sayso/encoder" "$data/sayso/models" "$data/sayso/index"*
  if [ -n "$purge" ]; then
    rm -rf "$data/sayso" "$config/sayso"
    echo "Deleted $data/sayso and $config/sayso."
  elif { [ -e "$1" ] || [ -e "$2" ] || [ -e "$3" ] || [ -e "$4" ]; } &&
    agree "Delete the index, tldr pages and downloaded models in $data/sayso?"; then
    rm -rf "$@"
    echo "Deleted the index, tldr pages and downloaded models."
  fi
  rmdir "$data/sayso" 2>/dev/null || true
  for folder in "$config/sayso" "$data/sayso"; do
    [ ! -d "$folder" ] || echo "Kept $folder; --uninstall --purge deletes it."
  done
  [ -z "${SAYSO_HOME-}" ] || echo "Kept $SAYSO_HOME, which is a separate installation."
  echo "sayso is removed. Restart the shells that are open."
}

if [ -n "$uninstall" ]; then uninstall_all; else install_all; fi
