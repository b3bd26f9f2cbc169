#!/bin/sh
# Installs sayso as a user would, in a throwaway home, and sees that it works there. Each way downloads the encoder.
# Usage: scripts/check-install.sh crate | git | archive FILE
#   crate, git  `cargo install` of the packaged crate, or of the last commit. CARGO_TARGET_DIR saves compiling twice.
#   archive     install.sh; on Linux also a root with no C library (bwrap, static busybox) and old CPUs (qemu-user).
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/tools.sh
. "$root/scripts/tools.sh"

scratch=$(mktemp -d)
home=$scratch/home
program=$home/.local/bin/sayso
mkdir "$home"
trap 'at_home "$program" stop >/dev/null 2>&1 || true; rm -rf "$scratch"' EXIT

at_home() {
  (cd "$home" && unset SAYSO_HOME XDG_CONFIG_HOME XDG_DATA_HOME ZDOTDIR && HOME=$home "$@")
}

# expect PATTERN COMMAND...
expect() {
  pattern=$1
  shift
  output=$(at_home "$@" 2>&1) || true
  printf '%s\n' "$output" | grep -e "$pattern" || fail "no '$pattern' from $*: $output"
}

# The arguments run sayso.
check_recipes() {
  expect "^find .*'\*\.py'" "$@" ask --command-only python files over 1 MB
  expect '"risk":"destructive"' "$@" explain --json 'rm -r build'
  for shell in zsh bash fish; do expect "^# sayso for $shell" "$@" init $shell; done
}

check_encoder() {
  # Without the encoder, this answer has a doubt.
  expect '"unverified":\[\]' "$@" ask --json how long has this machine been switched on
}

# Nothing but the program, busybox and the files that lookups read. HOME is not set.
check_bare_root() {
  set -- bwrap --unshare-pid --die-with-parent --proc /proc --dev /dev --tmpfs /tmp --ro-bind "$scratch/etc" /etc \
    --ro-bind "$program" /bin/sayso --ro-bind "$(command -v busybox)" /bin/busybox --symlink busybox /bin/sh \
    --symlink busybox /bin/find --symlink busybox /bin/uptime --bind "$home" /home/user --chdir /home/user \
    --clearenv --setenv PATH /bin
  mkdir "$scratch/etc"
  echo "user:x:$(id -u):$(id -g)::/home/user:/bin/sh" >"$scratch/etc/passwd"
  echo '127.0.0.1 endpoint.test' >"$scratch/etc/hosts"
  printf 'passwd: absent\nhosts: absent\n' >"$scratch/etc/nsswitch.conf"
  check_recipes "$@" sayso
  expect '/home/user/.local/share/sayso' "$@" sayso doctor
  check_encoder "$@" sayso
  expect 'refused' "$@" --unshare-net --setenv SAYSO_ENDPOINT_URL http://endpoint.test:9/v1 sayso ask qwzx vbnm
}

# The helper runs sayso again, which would leave the emulator, so it is started here.
check_old_cpu() {
  runtime=$(at_home "$program" socket)
  at_home "$program" stop >/dev/null
  at_home qemu-x86_64 -cpu "$1" "$program" helper "$home/.config/sayso" "$home/.local/share/sayso" "${runtime%/*}" \
    2>/dev/null &
  until [ -S "$runtime" ]; do
    kill -0 $! || fail "the helper does not start on $1"
    sleep 1
  done
  helper=$(at_home "$program" status --json | grep -o '"pid":[0-9]*')
  lacks="this CPU lacks $2,"
  set -- qemu-x86_64 -cpu "$1" "$program"
  check_recipes "$@"
  check_encoder "$@"
  expect "$lacks" "$@" ask qwzx vbnm
  expect "$lacks" "$@" doctor
  expect "$lacks" "$@" setup --yes
  expect "$helper" "$@" status --json >/dev/null
}

case ${1-} in
  crate)
    (cd "$root" && cargo package --quiet --locked --allow-dirty --no-verify --target-dir "$scratch")
    tar -xzf "$scratch"/package/sayso-*.crate -C "$scratch"
    (cd "$scratch" && cargo install --locked --root "$home/.local" --path sayso-*)
    ;;
  git)
    commit=$(git -C "$root" rev-parse HEAD)
    (cd "$scratch" && cargo install --locked --root "$home/.local" --git "file://$root" --rev "$commit" sayso)
    ;;
  archive)
    archive=$(cd "$(dirname "${2:?name the archive}")" && pwd)/${2##*/}
    at_home "$root/install.sh" --archive "$archive" --yes --no-model
    ;;
  *) fail "usage: scripts/check-install.sh crate | git | archive FILE" ;;
esac
check_recipes "$program"
expect 'The encoder is installed' "$program" setup --no-model
check_encoder "$program"
if [ "$(uname -m)" = x86_64 ]; then expect 'instruction set.* AVX2' "$program" doctor; fi
if [ "$1" = archive ] && [ "$(uname)" = Linux ]; then
  check_bare_root
  if [ "$(uname -m)" = x86_64 ]; then
    check_old_cpu qemu64 'SSSE3 AVX AVX2 FMA F16C BMI2'
    check_old_cpu SandyBridge 'AVX2 FMA F16C BMI2'
  fi
fi
echo "This installation works: $1."
