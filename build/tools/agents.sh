#!/bin/sh
# Installs the four external agents that the real tests run, and the Node that they need.
set -eu

dir=${CHAPERONE_TOOLS:-$HOME/.cache/chaperone-tools}/agents
packages="@agentclientprotocol/claude-agent-acp@0.117.1 @agentclientprotocol/codex-acp@2.14.1 @google/gemini-cli@0.72.0 opencode-ai@1.19.5"

[ "$(cat "$dir/installed" 2>/dev/null)" = "$packages" ] && exit 0

echo "Installing Node 22 (conda-forge) and $packages (npm) in $dir"
mkdir -p "$dir"
if [ ! -x "$dir/node/bin/node" ]; then
	rm -rf "$dir/node"
	micromamba create -q -y -p "$dir/node" -c conda-forge 'nodejs=22'
fi
# shellcheck disable=SC2086
PATH=$dir/node/bin:$PATH npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund --save-exact $packages
echo "$packages" >"$dir/installed"
