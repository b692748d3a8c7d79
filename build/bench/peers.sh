#!/bin/sh
# Installs the guards that the command benchmark runs beside Chaperone.
# It needs Python 3 with venv, and cargo. Running it again changes nothing.
set -eu

peers="${CHAPERONE_TOOLS:-$HOME/.cache/chaperone-tools}/peers"
mkdir -p "$peers"

if [ ! -x "$peers/nah/bin/nah" ]; then
	echo "Installing nah 0.9.1 into $peers/nah"
	python3 -m venv "$peers/nah"
	"$peers/nah/bin/pip" install --quiet nah==0.9.1
fi

source=$(dirname "$0")/safechains
if [ ! -x "$peers/safechains/target/release/time-safe-chains" ] || ! cmp -s "$source/src/main.rs" "$peers/safechains/src/main.rs"; then
	echo "Building safe-chains into $peers/safechains"
	rm -f "$peers/safechains/target/release/time-safe-chains"
	cp -R "$source" "$peers"
	cargo build --quiet --release --manifest-path "$peers/safechains/Cargo.toml"
fi
