#!/bin/sh
# Installs what a job needs on Debian or Ubuntu, and prints nothing when it is all there.
# Usage: setup.sh JOB...   where a job is build, test, real, lint or package.
set -eu

fail() {
	echo "$*" >&2
	exit 1
}

check_toolchains() {
	command -v go >/dev/null || fail "Go is missing. Install Go 1.26 or later."
	command -v npm >/dev/null || fail "Node is missing. Install Node 20.19 or later, with npm."
	node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
		process.exit(major * 100 + minor >= 2019 ? 0 : 1)' || fail "Node $(node --version) is too old. Install 20.19 or later."
}

need_micromamba() {
	command -v micromamba >/dev/null || fail "micromamba is missing. It installs $1 from conda-forge: see docs/contributing/building.md."
}

install_linters() {
	dir=${CHAPERONE_TOOLS:-$HOME/.cache/chaperone-tools}/linters
	wanted="golangci-lint=2.12.2 actionlint=1.7.12 shellcheck=0.11.0"
	[ "$(cat "$dir/installed" 2>/dev/null)" = "$wanted" ] && return
	need_micromamba "the linters"
	echo "Installing $wanted (conda-forge) in $dir"
	rm -rf "$dir"
	# They need no library, and golangci-lint would bring a second Go with it.
	# shellcheck disable=SC2086
	micromamba create -q -y -p "$dir" -c conda-forge --no-deps $wanted
	echo "$wanted" >"$dir/installed"
}

# missing prints those of its arguments that no installed package is or provides.
missing() {
	have=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | sed -n 's/^installed //p' | tr -s ' ,' '\n')
	for package; do
		echo "$have" | grep -qxF "$package" || printf '%s ' "$package"
	done
}

install_packages() {
	if ! command -v apt-get >/dev/null; then
		[ "$(uname -s)" != Linux ] || echo "This is not Debian or Ubuntu. If the build fails, install your system's equivalents of: $*"
		return
	fi
	absent=$(missing "$@")
	[ -n "$absent" ] || return 0
	sudo=
	if [ "$(id -u)" != 0 ]; then
		command -v sudo >/dev/null || fail "Run this as root first: apt-get install $absent"
		sudo=sudo
	fi
	echo "Installing with ${sudo:+sudo }apt-get: $absent"
	apt="$sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3"
	# One broken source of someone else's must not stop the rest.
	$apt update || echo "apt-get update failed. Trying with the lists that are here."
	# Newer releases renamed some libraries, and keep the old name only as a virtual package.
	names=
	for package in $absent; do
		if apt-cache show "${package}t64" >/dev/null 2>&1; then package=${package}t64; fi
		names="$names $package"
	done
	# shellcheck disable=SC2086
	$apt install -y --no-install-recommends $names >/dev/null
}

packages=
for job; do
	case $job in
	build)
		check_toolchains
		packages="$packages gcc libc6-dev pkg-config libgtk-3-dev libwebkit2gtk-4.1-dev git bubblewrap"
		;;
	test)
		packages="$packages procps xvfb dbus dunst gnome-keyring libglib2.0-bin fonts-dejavu-core zsh fish tcsh systemd"
		# Ubuntu has Chromium only as a snap. There, with-chromium.sh fetches one.
		if grep -qsx 'ID=debian' /etc/os-release; then packages="$packages chromium"; fi
		;;
	real)
		need_micromamba "Zed, Ollama and llama.cpp"
		packages="$packages curl xdotool x11-apps openbox dex dbus-x11 imagemagick iproute2 util-linux"
		packages="$packages libvulkan1 libasound2 libxkbcommon-x11-0 webkit2gtk-driver"
		;;
	lint) install_linters ;;
	package) packages="$packages dpkg-dev zip" ;;
	*) fail "setup.sh: unknown job $job" ;;
	esac
done
# shellcheck disable=SC2086
[ -z "$packages" ] || install_packages $packages
