# shellcheck shell=sh
# What the scripts share, mostly for installing system packages. With $yes set, nothing is asked.

has() { command -v "$1" >/dev/null 2>&1; }

fail() {
  echo "sayso: $1" >&2
  exit 1
}

agree() {
  [ -n "${yes-}" ] && return
  { printf '%s [Y/n] ' "$1" >/dev/tty && read -r reply </dev/tty; } 2>/dev/null || return 1
  case $reply in '' | [Yy]*) ;; *) return 1 ;; esac
}

# Of standard input.
sha256() {
  if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  agree "Install $*?" || fail "install these and run this again: $*"
  if has apt-get; then
    as_root apt-get update -qq && as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
  elif has dnf; then
    as_root dnf install -y "$@"
  elif has pacman; then
    as_root pacman -S --needed --noconfirm "$@"
  elif has zypper; then
    as_root zypper --non-interactive install "$@"
  elif has apk; then
    as_root apk add "$@"
  elif has brew; then
    brew install "$@"
  else
    false
  fi || fail "could not install these; install them and run this again: $*"
}

# Under the root $1, if given. libclang-cpp, which other packages bring, is another library.
# shellcheck disable=SC2120
has_libclang() {
  [ -n "${LIBCLANG_PATH-}" ] && return
  for folder in "${1-}"/usr/lib/llvm*/lib "${1-}"/usr/lib* "${1-}"/usr/lib/*; do
    for library in "$folder"/libclang.so* "$folder"/libclang-[0-9]*.so*; do
      [ -e "$library" ] && return
    done
  done
  return 1
}

# llama.cpp needs CMake and a C++ compiler with its static library, and its bindings need libclang.
ensure_build_tools() {
  if [ "$(uname)" = Darwin ]; then
    xcode-select -p >/dev/null 2>&1 || fail "install Apple's command line tools first: xcode-select --install"
    has cmake || install_packages cmake
  elif ! { has cmake && has make && has c++ && [ -e "$(c++ -print-file-name=libstdc++.a)" ] && has_libclang; }; then
    if has apt-get; then
      install_packages build-essential cmake libclang-dev
    elif has dnf; then
      install_packages gcc-c++ libstdc++-static make cmake clang-devel
    elif has zypper; then
      install_packages gcc-c++ make cmake clang-devel
    elif has apk; then
      install_packages build-base cmake clang-dev linux-headers
    else
      install_packages base-devel cmake clang
    fi
  fi
}
