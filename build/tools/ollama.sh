#!/bin/sh
# Installs the CPU build of Ollama, through which the real tests review.
set -eu

dir=${CHAPERONE_TOOLS:-$HOME/.cache/chaperone-tools}/ollama
package='ollama=0.24.0=cpu*'

[ "$(cat "$dir/installed" 2>/dev/null)" = "$package" ] && exit 0

echo "Installing $package (conda-forge) in $dir"
rm -rf "$dir"
micromamba create -q -y -p "$dir" -c conda-forge "$package"
echo "$package" >"$dir/installed"
