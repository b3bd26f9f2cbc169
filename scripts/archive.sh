#!/bin/sh
# Builds the release archive for this system and architecture, with its checksum, and prints its path.
# Usage: scripts/archive.sh [FOLDER [PROGRAM]]. FOLDER is target/dist by default. A PROGRAM is packed in place of a build.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=scripts/tools.sh
. "$root/scripts/tools.sh"

target=${CARGO_TARGET_DIR:-$root/target}
folder=${1:-$target/dist} program=${2-}
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")
name=sayso-$version-$(uname -sm | tr 'A-Z ' 'a-z-')
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir -p "$folder" "$staging/$name/bin" "$staging/$name/scripts"

build() {
  host=$(rustc -vV | sed -n 's/^host: //p')
  flags='' features='' kernels=''
  # Any of these could tie the program to this CPU.
  unset CARGO_ENCODED_RUSTFLAGS CFLAGS CXXFLAGS
  case $host in
    *-linux-gnu)
      glibc=$(getconf GNU_LIBC_VERSION)
      [ "${glibc#glibc 2.}" -ge 34 ] || fail "a static $glibc cannot look up host names: build on 2.34 or later"
      flags='-C target-feature=+crt-static -C relocation-model=static'
      ;;
    aarch64-apple-darwin) features=metal ;;
    *-apple-darwin) ;;
    *) fail "archives are built on macOS, or on Linux with glibc" ;;
  esac
  # Only llama.cpp's kernels get these. The rest stays at the baseline, so that src/model/cpu.rs can say what is missing.
  case $host in x86_64-*)
    export GGML_SSE42=ON GGML_AVX=ON GGML_AVX2=ON GGML_FMA=ON GGML_F16C=ON GGML_BMI2=ON
    kernels='AVX2 FMA F16C'
    ;;
  esac
  # RUSTFLAGS overrides .cargo/config.toml even when empty, and --target keeps it from the build scripts.
  RUSTFLAGS=$flags cargo build --release --locked --manifest-path "$root/Cargo.toml" --target "$host" \
    --target-dir "$target" ${features:+--features "$features"}
  program=$target/$host/release/sayso

  report=$(SAYSO_HOME=$staging/home "$program" doctor || true)
  SAYSO_HOME=$staging/home "$program" stop >/dev/null
  for kernel in $kernels; do
    printf '%s\n' "$report" | sed -n 's/.*instruction set \([^;]*\).*/\1/p' | grep -qw "$kernel" ||
      fail "llama.cpp does not use $kernel: $report"
  done
  if [ -n "$flags" ] && readelf --program-headers "$program" | grep -q INTERP; then fail "$program is not static"; fi
}

# The licences of the crates that are built in, and of the C and C++ that they carry.
licences() {
  cargo tree --locked --manifest-path "$root/Cargo.toml" --edges normal,no-proc-macro --prefix none --format '{p} {l}' |
    grep -v -e '^sayso ' -e '(\*)$' | sort -u | while read -r crate release licence; do
    printf '\n==== %s %s (%s)\n' "$crate" "$release" "$licence"
    find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${release#v}" -type f ! -name '*.cmake' \
      \( -iname 'licen[cs]e*' -o -ipath '*/licenses/*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
  done
}

if [ -z "$program" ]; then
  build
  licences >"$staging/$name/THIRD-PARTY"
fi
cp "$program" "$staging/$name/bin/sayso"
cp "$root/scripts/tools.sh" "$staging/$name/scripts"
for part in install.sh completions man docs README.md CHANGELOG.md LICENSE NOTICE; do
  cp -R "$root/$part" "$staging/$name"
done
COPYFILE_DISABLE=1 tar -czf - -C "$staging" "$name" >"$folder/$name.tar.gz"
echo "$(sha256 <"$folder/$name.tar.gz")  $name.tar.gz" >"$folder/$name.tar.gz.sha256"
echo "$folder/$name.tar.gz"
