#!/bin/sh
# Takes the pictures in docs/images from the real window. Run "make build" first.
# It needs what "make test-real" installs, but neither Zed nor a model.
set -eu
cd "$(dirname "$0")/.."

shots=$(mktemp -d)
trap 'rm -rf "$shots"' EXIT
CHAPERONE_BIN=$PWD/bin CHAPERONE_SHOTS=$shots go test -tags real -run '^TestScreenshots$' -count 1 ./app/testing/webkit

mkdir -p docs/images
for name in ask-light ask-dark home-dark first-run-light modes-light rules-light places-light reviewer-light history-light; do
	convert "$shots/$name.png" -strip -quality 90 "PNG24:docs/images/$name.png"
done
