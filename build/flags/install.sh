#!/bin/sh
# Installs the linters, formatters, test runners and compilers whose help the catalog is checked against,
# each in its newest version, into one folder. Delete that folder to get newer ones.
# It needs npm, Python 3 with venv, micromamba and apt-get, and changes nothing else on the computer.
set -eu

dir=${CHAPERONE_TOOLS:-$HOME/.cache/chaperone-tools}/flags
mkdir -p "$dir"
cd "$dir"

# once NAME COMMAND... runs the command unless it has succeeded before with the same words.
once() {
	stamp=$1.installed
	shift
	[ "$(cat "$stamp" 2>/dev/null)" = "$*" ] && return
	echo "Installing in $dir: $*"
	"$@"
	echo "$*" >"$stamp"
}

from_conda() { micromamba create -q -y -p "$dir/conda" -c conda-forge "$@"; }

from_npm() { PATH=$dir/conda/bin:$PATH npm install --silent --prefix "$dir" --ignore-scripts --no-audit --no-fund --legacy-peer-deps "$@"; }

from_pypi() { python3 -m venv python && python/bin/pip install --quiet --no-compile --only-binary :all: "$@"; }

# Debian's packages are unpacked, with those of their dependencies that the computer lacks.
from_debian() {
	mkdir -p debs/partial debian
	apt-get -qq -o Dir::Cache::archives="$dir/debs" -o Debug::NoLocking=1 install -y --download-only --no-install-recommends "$@"
	for deb in debs/*.deb; do dpkg-deb -x "$deb" debian; done
	rm -r debs
}

once pypi from_pypi pytest pytest-cov pytest-xdist pytest-timeout coverage ruff black isort mypy flake8 pylint tox
once debian from_debian rubocop ruby-rspec-core phpunit php-codesniffer
once conda from_conda nodejs dotnet-sdk gradle maven
once npm from_npm typescript eslint prettier @biomejs/biome oxlint stylelint markdownlint-cli jest vitest mocha @playwright/test vite pyright

debian=$dir/debian/usr
# RuboCop needs a data file that it looks for under /usr or here.
ln -sfn "$debian/share/ruby-unicode-display-width" "$debian/lib/ruby/data"

# What a shell needs to find them all.
libraries=$(echo "$debian"/lib/*-linux-gnu)
cat >env.sh <<END
export PATH="$dir/node_modules/.bin:$dir/python/bin:$dir/conda/bin:$dir/conda/lib/dotnet:$debian/bin:\$PATH" NO_COLOR=1 COLUMNS=400
export JAVA_HOME="$dir/conda/lib/jvm" DOTNET_ROOT="$dir/conda/lib/dotnet" DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export RUBYLIB="$(printf '%s:' "$debian"/lib/ruby/vendor_ruby "$debian"/lib/ruby/[0-9]* "$libraries"/ruby/[0-9]*)"
export GEM_PATH="$(printf '%s:' "$debian"/share/rubygems-integration/* "$debian"/lib/ruby/gems/* "$libraries"/rubygems-integration/*)"
debian_ruby() { LD_LIBRARY_PATH="$libraries" ruby -S "\$@"; }
debian_php() {
	LD_LIBRARY_PATH="$libraries" "$(find "$debian/bin" /usr/bin -name 'php[0-9]*' | head -n 1)" -n -d include_path="$debian/share/php" -d extension_dir="$(echo "$debian"/lib/php/2*)" \\
		$(printf -- '-d extension=%s ' dom mbstring simplexml tokenizer xml xmlwriter) "$debian/bin/\$1" --help
}
END
