#!/bin/sh
# Runs a command that needs a browser: $CHROMIUM, or one on the PATH, or else Playwright's own.
set -eu

if [ -z "${CHROMIUM:-}" ] && ! { command -v chromium || command -v google-chrome; } >/dev/null; then
	frontend=$(dirname "$0")/../frontend
	CHROMIUM=$(cd "$frontend" && node -p 'require("@playwright/test").chromium.executablePath()')
	export CHROMIUM
	if [ ! -x "$CHROMIUM" ]; then
		echo "Installing Playwright's Chromium, and the system libraries that it needs"
		(cd "$frontend" && npx playwright install --with-deps --no-shell chromium)
	fi
fi
exec "$@"
