#!/bin/sh
# Prints the licences of the libraries and data that are built into the programs for $GOOS.
set -eu
cd "$(dirname "$0")/.."

{
	printf 'Go\t%s\n' "$(go env GOROOT)"
	go list -deps -tags desktop,production,webkit2_41 -f '{{with .Module}}{{if not .Main}}{{.Path}}{{"\t"}}{{.Dir}}{{end}}{{end}}' . | sort -u
	npm --prefix frontend ls --omit=dev --all --parseable | awk -F /node_modules/ 'NF > 1 { print $NF "\t" $0 }'
} | while IFS=$(printf '\t') read -r name dir; do
	[ -n "$dir" ] || continue
	find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) ! -name '*.go' | sort | while read -r file; do
		printf '==== %s: %s\n\n' "$name" "$(basename "$file")"
		cat "$file"
		printf '\n\n'
	done
done

printf '==== Unicode Character Database, in engine/rustregex\n\n'
sed -n '/^# UNICODE, INC\. LICENSE/,$ s/^# \{0,1\}//p' engine/rustregex/unicode.txt
