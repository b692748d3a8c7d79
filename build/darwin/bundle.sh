#!/bin/sh
# Builds dist/Chaperone.app for Apple and Intel processors, and zips it. "make package-macos" runs it.
# It is signed ad hoc, unless CODESIGN_IDENTITY names a Developer ID.
set -eu
cd "$(dirname "$0")/../.."

if [ "$(uname -s)" != Darwin ]; then
	echo "The macOS bundle needs a Mac with Xcode's command line tools." >&2
	exit 1
fi

app=dist/Chaperone.app
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf $app
mkdir -p $app/Contents/MacOS $app/Contents/Resources "$work/icon.iconset"

export MACOSX_DEPLOYMENT_TARGET=12.0
for arch in arm64 amd64; do
	GOARCH=$arch CGO_ENABLED=0 go build -ldflags "$LDFLAGS" -o "$work/$arch/chaperone" .
	GOARCH=$arch CGO_ENABLED=1 go build -tags desktop,production -ldflags "$LDFLAGS" -o "$work/$arch/chaperone-desktop" .
done
for program in chaperone chaperone-desktop; do
	lipo -create -output $app/Contents/MacOS/$program "$work/arm64/$program" "$work/amd64/$program"
done

for size in 16 32 128 256; do
	sips -z $size $size build/appicon.png --out "$work/icon.iconset/icon_${size}x$size.png" >/dev/null
	sips -z $((size * 2)) $((size * 2)) build/appicon.png --out "$work/icon.iconset/icon_${size}x$size@2x.png" >/dev/null
done
iconutil -c icns -o $app/Contents/Resources/chaperone.icns "$work/icon.iconset"
sed "s/@VERSION@/${VERSION%%-*}/" build/darwin/Info.plist >$app/Contents/Info.plist
cp LICENSE $app/Contents/Resources/
build/notices.sh >$app/Contents/Resources/third-party-licences.txt

# macOS shows notifications only for a signed bundle. The inner program is signed first.
for part in $app/Contents/MacOS/chaperone $app; do
	codesign --force --options runtime --sign "${CODESIGN_IDENTITY:--}" "$part"
done
ditto -c -k --keepParent $app "dist/chaperone_${VERSION}_macos.zip"
echo "Made $app"
