#!/bin/sh
# Installs what the tests need, and runs them all. Arguments go to the test harness: ./test.sh shells::
set -eu
cd "$(dirname "$0")"
yes=1
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

ensure_build_tools
{ has tmux && has zsh && has fish && has bwrap; } || install_packages tmux zsh fish bubblewrap

# The system's fish is 3 or 4, and conda-forge's is 4.
tools=${CARGO_TARGET_DIR:-$PWD/target}/fish4
if [ -z "${SAYSO_TEST_FISH4-}" ] && has micromamba; then
  [ -x "$tools/bin/fish" ] || micromamba create -q -y -p "$tools" -c conda-forge 'fish>=4'
  export SAYSO_TEST_FISH4="$tools/bin/fish"
fi
[ -n "${SAYSO_TEST_FISH4-}" ] || echo "Skipping the second fish: install micromamba, or name fish 4 in SAYSO_TEST_FISH4."

cargo test --locked -- ${SAYSO_TEST_FISH4:+--include-ignored} "$@"
