#!/bin/sh
# Builds sayso for this CPU, installs it under ~/.local and sets it up.
set -eu

usage() {
  cat <<'TEXT'
Usage: ./install.sh [--yes] [--no-model] [--tldr PATH_OR_URL] [--gpu metal|cuda|rocm|vulkan]

  --yes       accept every offer: build tools, the model's download and the line in your shells' rc files
  --no-model  install no language model
  --tldr      take the tldr archive from here, not from its official release
  --gpu       run the language model on a GPU, whose toolkit must be installed; Apple silicon gets metal anyway
TEXT
}

MINIMUM_RUST=90
source_folder=$(cd "$(dirname "$0")" && pwd)
bin=$HOME/.local/bin
yes='' no_model='' tldr='' gpu=''

while [ $# -gt 0 ]; do
  case $1 in
    --yes | -y) yes=--yes ;;
    --no-model) no_model=--no-model ;;
    --tldr) [ $# -gt 1 ] || { usage >&2; exit 2; }; tldr=$2; shift ;;
    --gpu) [ $# -gt 1 ] || { usage >&2; exit 2; }; gpu=$2; shift ;;
    --help | -h) usage; exit 0 ;;
    *) usage >&2; exit 2 ;;
  esac
  shift
done

# shellcheck source=scripts/tools.sh
. "$source_folder/scripts/tools.sh"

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

# install_file MODE FROM TO. A rename, so that a running helper's file is never rewritten.
install_file() {
  mkdir -p "$(dirname "$3")"
  cp "$2" "$3.new" && chmod "$1" "$3.new" && mv -f "$3.new" "$3"
}

# offer_rc SHELL FILE PATH_LINE INIT_LINE
offer_rc() {
  has "$1" || return 0
  grep -qs "sayso init $1" "$2" && return
  if agree "Load sayso in $2?"; then
    mkdir -p "$(dirname "$2")"
    printf '\n# sayso: English at the prompt, then Ctrl-G\n%s\n%s\n' "$3" "$4" >>"$2" || echo "Could not write $2."
  else
    printf 'To load it, add to %s:\n  %s\n  %s\n' "$2" "$3" "$4"
  fi
}

ensure_build_tools
ensure_rust

echo "Building sayso for this CPU. That takes several minutes."
target=${CARGO_TARGET_DIR:-$source_folder/target}
[ -n "$gpu" ] || [ "$(uname -sm)" != 'Darwin arm64' ] || gpu=metal
(cd "$source_folder" && RUSTFLAGS="-C target-cpu=native" cargo build --release --locked --target-dir "$target" ${gpu:+--features "$gpu"})
case $target in /*) ;; *) target=$source_folder/$target ;; esac

data=${XDG_DATA_HOME:-$HOME/.local/share}
install_file 755 "$target/release/sayso" "$bin/sayso"
install_file 644 "$source_folder/completions/sayso.bash" "$data/bash-completion/completions/sayso"
install_file 644 "$source_folder/completions/sayso.fish" "$data/fish/vendor_completions.d/sayso.fish"
install_file 644 "$source_folder/completions/_sayso" "$data/zsh/site-functions/_sayso"
echo "Installed $bin/sayso."

# Recipes need no download, so sayso works whatever comes of this.
"$bin/sayso" setup ${yes:+"$yes"} ${no_model:+"$no_model"} ${tldr:+--tldr "$tldr"} ||
  echo "Set-up did not finish. sayso works from its recipes; run \`sayso setup\` again later."

# shellcheck disable=SC2016 # these lines are expanded when the rc file is read
{
  on_path='case :$PATH: in *:"$HOME/.local/bin":*) ;; *) export PATH="$HOME/.local/bin:$PATH" ;; esac'
  offer_rc zsh "${ZDOTDIR:-$HOME}/.zshrc" "$on_path" 'eval "$(sayso init zsh)"'
  offer_rc bash "$HOME/.bashrc" "$on_path" 'eval "$(sayso init bash)"'
  offer_rc fish "${XDG_CONFIG_HOME:-$HOME/.config}/fish/config.fish" 'fish_add_path --path ~/.local/bin' 'sayso init fish | source'
}

example='python files over 1 MB changed this week'
printf '\n$ sayso ask %s\n' "$example"
"$bin/sayso" ask "$example"
printf '\nOpen a new shell, type what you want, and press Ctrl-G.\n'
