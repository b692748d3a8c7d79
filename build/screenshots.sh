#!/bin/sh
# Takes the pictures in docs/images from the real window. Run "make build" first.
# It needs what "make test-real" installs, but neither Zed nor a model.
set -eu
cd "$(dirname "$0")/.."

shots=$(mktemp -d)
trap 'rm -rf "$shots"' EXIT
CHAPERONE_BIN=$PWD/bin CHAPERONE_SHOTS=$shots go test -tags real -run '^TestScreenshots$' -count 1 ./app/testing/webkit

mkdir -p docs/images
for name in first-run-light home-dark ask-light ask-dark always-light rules-light away-light threads-light places-light history-light; do
	convert "$shots/$name.png" -strip -resize 75% -dither None -colors 255 "PNG8:docs/images/$name.png"
done
