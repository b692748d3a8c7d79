#!/bin/sh
# Installs the programs in bin/ with their desktop entry, icon and completions, or removes them.
# Usage: [DESTDIR=STAGE] install.sh [--remove] PREFIX
set -eu
cd "$(dirname "$0")/../.."

action="install"
if [ "$1" = --remove ]; then
	action=remove
	shift
fi
# make passes a ~ on as it was typed.
case $1 in
\~/*) prefix=$HOME/${1#??} ;;
/*) prefix=$1 ;;
*) prefix=$PWD/$1 ;;
esac
root=${DESTDIR:-}$prefix
# Debian's zsh reads a package's completions from a folder of its own.
zsh=site-functions
[ "$prefix" != /usr ] || zsh=vendor-completions

# place PATH MODE COMMAND... installs what the command prints, or removes the file.
place() {
	path=$root/$1 mode=$2
	shift 2
	if [ $action = remove ]; then
		rm -f "$path"
		return
	fi
	mkdir -p "$(dirname "$path")"
	# A rename leaves a program that is running untouched.
	"$@" >"$path.new"
	chmod "$mode" "$path.new"
	mv -f "$path.new" "$path"
}

# The desktop's PATH may lack the prefix, so the entry names the program in full.
desktop_entry() {
	program=$(printf '%s\n' "$prefix/bin/chaperone-desktop" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
	grep -v '^Exec=' build/linux/chaperone.desktop
	printf 'Exec="%s"\n' "$program"
}

if [ $action = remove ] && [ -z "${DESTDIR:-}" ] && [ -t 0 ] && [ -x "$root/bin/chaperone" ]; then
	"$root/bin/chaperone" disconnect || true
fi

umask 022
place bin/chaperone 755 cat bin/chaperone
place bin/chaperone-run 755 cat bin/chaperone-run
place bin/chaperone-desktop 755 cat bin/chaperone-desktop
place share/applications/chaperone.desktop 644 desktop_entry
place share/icons/hicolor/scalable/apps/chaperone.svg 644 cat build/appicon.svg
place share/icons/hicolor/512x512/apps/chaperone.png 644 cat build/appicon.png
place share/bash-completion/completions/chaperone 644 bin/chaperone completion bash
place share/zsh/$zsh/_chaperone 644 bin/chaperone completion zsh
place share/fish/vendor_completions.d/chaperone.fish 644 bin/chaperone completion fish

[ -z "${DESTDIR:-}" ] || exit 0
# Desktops trust an icon cache until its folder is newer.
touch -c "$root/share/icons/hicolor"
if [ $action = remove ]; then
	printf 'Removed Chaperone from %s.\n\n' "$prefix"
	cat build/linux/removal.txt
	exit
fi
echo "Installed Chaperone in $prefix. Open it from your applications menu, or run chaperone-desktop."
case :$PATH: in
*:"$prefix/bin":*) ;;
*) echo "For the chaperone command, add $prefix/bin to your PATH." ;;
esac
