#!/bin/sh
# Installs the Zed that the real tests run, with a Vulkan driver that needs no graphics card.
set -eu

dir=${CHAPERONE_TOOLS:-$HOME/.cache/chaperone-tools}/zed
version=0.226.4

if [ -x "$dir/lib/zed/zed-editor" ] && [ -f "$dir/lib/libvulkan_lvp.so" ] && ls "$dir/conda-meta/zed-$version-"*.json >/dev/null 2>&1; then
	exit 0
fi

echo "Installing Zed $version and mesa-lavapipe (conda-forge, about 2.5 GB unpacked) in $dir"
rm -rf "$dir"
micromamba create -q -y -p "$dir" -c conda-forge "zed=$version" mesa-lavapipe
