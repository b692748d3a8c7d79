#!/bin/sh
# Builds both programs for Windows, on Linux or macOS, as dist/chaperone_VERSION_windows_amd64.zip.
# "make package" runs it.
set -eu
cd "$(dirname "$0")/../.."

zip=$PWD/dist/chaperone_${VERSION}_windows_amd64.zip
work=$(mktemp -d)
trap 'rm -rf "$work" rsrc_windows_amd64.syso' EXIT
stage=$work/Chaperone

# The linker takes the icon and manifest from a file beside main.go. Wails looks for icon 3.
go run github.com/tc-hib/go-winres@v0.3.3 make --in build/windows/winres.json --arch amd64 \
	--product-version "$VERSION" --file-version "$VERSION"

export GOOS=windows GOARCH=amd64 CGO_ENABLED=0
go build -ldflags "$LDFLAGS" -o "$stage/chaperone.exe" .
go build -tags desktop,production -ldflags "$LDFLAGS -H windowsgui" -o "$stage/chaperone-desktop.exe" .
cp -R LICENSE README.md CHANGELOG.md docs "$stage/"
build/notices.sh >"$stage/third-party-licences.txt"

mkdir -p dist
rm -f "$zip"
(cd "$work" && zip -qr "$zip" Chaperone)
echo "Made $zip"
