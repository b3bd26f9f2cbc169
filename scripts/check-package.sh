#!/bin/sh
# Checks, without compiling, that the crate holds every file that the program builds in, and is small enough to publish.
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

MAX_BYTES=10000000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cargo package --quiet --locked --allow-dirty --no-verify --target-dir "$scratch"
bytes=$(cat "$scratch"/package/sayso-*.crate | wc -c)
[ "$bytes" -le $MAX_BYTES ] || fail "the crate has $bytes bytes, and may have $MAX_BYTES"
mkdir "$scratch/crate"
tar -xzf "$scratch"/package/sayso-*.crate -C "$scratch/crate" --strip-components 1

grep -roE 'include_(str|bytes|dir)!\(("[^"]*")?' src >"$scratch/uses"
while IFS='"' read -r use path _; do
  case $path in
    '') fail "cannot tell the file of $use" ;;
    \$CARGO_MANIFEST_DIR/*) path=${path#*/} ;;
    # build.rs makes these from the folder of that name in index/.
    \$OUT_DIR/*) path=index/${path#*/} ;;
    *) path=$(dirname "${use%%:*}")/$path ;;
  esac
  diff -rq "$path" "$scratch/crate/$path" || fail "the crate lacks $path: add it to \`include\` in Cargo.toml"
done <"$scratch/uses"
echo "The crate has $bytes bytes, and all $(wc -l <"$scratch/uses") files and folders that are built in."
