#!/bin/sh
# Lists the Go packages that have tests with the build tag "real".
set -eu
cd "$(dirname "$0")/.."

go list -tags real -f '{{.ImportPath}} {{.Dir}}' ./... | while read -r package dir; do
	if grep -qs '^func TestReal' "$dir"/*_test.go; then
		echo "$package"
	fi
done
