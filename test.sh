#!/bin/sh
# Installs what the tests need, and runs them all. Arguments go to the test harness: ./test.sh shells::
set -eu
cd "$(dirname "$0")"
yes=1
# shellcheck source=scripts/tools.sh
. scripts/tools.sh

ensure_build_tools
{ has tmux && has zsh && has fish && has bwrap; } || install_packages tmux zsh fish bubblewrap

# A real MCP server, for the agent.
mcp=${CARGO_TARGET_DIR:-$PWD/target}/tmp/mcp
python3 -c 'import ensurepip' 2>/dev/null || install_packages python3 python3-venv
[ -x "$mcp/bin/mcp-server-time" ] || { python3 -m venv "$mcp" && "$mcp/bin/pip" install --quiet mcp-server-time; }

# The neighbours that sayso must get along with. The system's fish is 3 or 4, and conda-forge's is 4.
tools=${CARGO_TARGET_DIR:-$PWD/target}/tools
if has micromamba && has apt-get; then
  { [ -d /usr/share/zsh-autosuggestions ] && [ -d /usr/share/zsh-syntax-highlighting ]; } ||
    install_packages zsh-autosuggestions zsh-syntax-highlighting
  [ -x "$tools/bin/starship" ] || micromamba create -q -y -p "$tools" -c conda-forge 'fish>=4' starship fzf
  export SAYSO_TEST_TOOLS="$tools/bin"
  set -- --include-ignored "$@"
  if has atuin; then
    ln -sf "$(command -v atuin)" "$tools/bin/atuin"
  else
    echo "Skipping atuin and its bash-preexec, which are not installed."
    set -- --skip atuin "$@"
  fi
else
  echo "Skipping fish 4 and the other plugins, which need micromamba and Debian's packages."
fi

cargo test --locked --no-fail-fast -- "$@"
