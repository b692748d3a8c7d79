#!/bin/sh
# Packs the programs in bin/ as dist/chaperone_VERSION_ARCH.deb. "make package" runs it.
set -eu
cd "$(dirname "$0")/../.."
umask 022

# In Debian's order a ~ comes before the release that it leads to.
version=$(echo "${VERSION:?}" | tr - '~')
arch=$(dpkg --print-architecture)
maintainer=${DEB_MAINTAINER:-The Chaperone authors <chaperone@localhost>}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
stage=$work/debian/chaperone
doc=$stage/usr/share/doc/chaperone

DESTDIR=$stage build/linux/install.sh /usr
mkdir -p "$doc" "$stage/DEBIAN"
cp LICENSE "$doc/copyright"
gzip -9n <CHANGELOG.md >"$doc/changelog.gz"
cp -R README.md docs "$doc/"
build/notices.sh >"$doc/third-party-licences.txt"
chmod -R u=rwX,go=rX "$doc"

# dpkg-shlibdeps wants to stand in a source package.
touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O "$stage/usr/bin/chaperone-desktop" 2>"$work/log") || {
	cat "$work/log" >&2
	exit 1
}

cat >"$stage/DEBIAN/control" <<CONTROL
Package: chaperone
Version: $version
Architecture: $arch
Maintainer: $maintainer
Installed-Size: $(du -sk "$stage/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, bubblewrap
Recommends: git
Suggests: notification-daemon, gnome-keyring
Section: devel
Priority: optional
Description: permission gate for the coding agents in the Zed editor
 Chaperone decides which of an agent's actions run, which are refused and which
 need a person. Rules decide first, a reviewer model answers what they cannot,
 and the rest arrives as a desktop notification.
CONTROL

# A package may not edit home folders, so it says how to.
cat >"$stage/DEBIAN/postrm" <<POSTRM
#!/bin/sh
set -e
if [ "\$1" = remove ]; then
	cat <<'TEXT'

$(cat build/linux/removal.txt)

TEXT
fi
POSTRM
chmod 755 "$stage/DEBIAN/postrm"
(cd "$stage" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

mkdir -p dist
dpkg-deb --root-owner-group -Zxz --build "$stage" "dist/chaperone_${version}_$arch.deb"
