# "make help" lists the targets. Each one installs what it needs, and says so.

# The newest version in the changelog, marked as a development build unless this commit has its tag.
RELEASE := $(shell sed -n 's/^\#\# \([0-9][0-9.]*\).*/\1/p' CHANGELOG.md | head -n 1)
VERSION ?= $(RELEASE)$(if $(filter v$(RELEASE),$(shell git tag --points-at HEAD 2>/dev/null)),,-dev)
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
CHAPERONE_TOOLS ?= $(HOME)/.cache/chaperone-tools
# The folder of the programs that the real tests run.
CHAPERONE_BIN ?= $(CURDIR)/bin
LDFLAGS := -s -w -X chaperone/app/cli.Version=$(VERSION)
DESKTOP := desktop,production,webkit2_41
LINTERS := $(CHAPERONE_TOOLS)/linters/bin
export VERSION LDFLAGS CHAPERONE_TOOLS

ifeq ($(shell uname -s),Darwin)
export CGO_LDFLAGS += -framework UniformTypeIdentifiers
endif

NPM := npm --prefix frontend
MODULES := frontend/node_modules/.package-lock.json

.PHONY: help run build frontend test test-go test-window test-real tools lint cross bench flags \
	package package-deb package-windows package-macos install uninstall clean
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

run: build ## Build the app and open it
	bin/chaperone-desktop

build: frontend ## Build the three programs in bin/
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/chaperone .
	CGO_ENABLED=0 go build -ldflags '-s -w' -o bin/ ./app/contain/chaperone-run
	go build -tags $(DESKTOP) -ldflags '$(LDFLAGS)' -o bin/chaperone-desktop .

frontend: $(MODULES)
	@build/setup.sh build
	$(NPM) run --silent build

$(MODULES): frontend/package-lock.json
	@build/setup.sh build
	@echo "Installing the window's npm packages in frontend/node_modules"
	$(NPM) ci --no-audit --no-fund

test: test-go test-window ## Run the Go tests and the window's journeys

test-go:
	@build/setup.sh build test
	go test ./...

test-window: $(MODULES)
	@build/setup.sh build test
	build/with-chromium.sh $(NPM) run --silent e2e

# One package at a time: each starts programs that want the whole machine.
test-real: build tools ## Run the tests with real Zed, agents and models (needs micromamba)
	CHAPERONE_BIN='$(CHAPERONE_BIN)' go test -tags real -run '^TestReal' -count 1 -p 1 -timeout 20m $$(build/real-packages.sh)

tools:
	@build/setup.sh test real
	@for script in build/tools/*.sh; do "$$script" || exit; done

# A cache shared with another clone would replay findings under that clone's paths.
lint: $(MODULES) ## Run golangci-lint, tsc, ESLint, ShellCheck and actionlint (needs micromamba)
	@build/setup.sh build lint
	GOLANGCI_LINT_CACHE='$(CURDIR)/bin/.lint-cache' '$(LINTERS)/golangci-lint' run --allow-parallel-runners ./...
	$(NPM) run --silent typecheck
	$(NPM) run --silent lint
	'$(LINTERS)/shellcheck' .ci/run build/*.sh build/*/*.sh
	'$(LINTERS)/actionlint' -shellcheck '$(LINTERS)/shellcheck' .github/workflows/*.yml

cross: ## Compile for Windows and vet for macOS
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build -tags desktop,production ./...
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go vet ./...

bench: build ## Run the benchmarks (the last needs Linux and micromamba, for real Zed)
	@build/bench/peers.sh || echo "The comparison leaves out the peers that could not be installed."
	go test -run '^$$' -bench . -p 1 -timeout 1h ./...
	@build/setup.sh test
	build/with-chromium.sh $(NPM) run --silent bench
	@build/setup.sh real && build/tools/zed.sh
	CHAPERONE_BIN='$(CHAPERONE_BIN)' go test -tags real -run '^$$' -bench RealGrants -benchtime 100x -timeout 30m ./app/testing/e2e

flags: ## List the options of common tools that the catalog lacks (needs micromamba and apt-get)
	@build/flags/install.sh
	go run ./build/flags

package: package-deb package-windows ## Make a .deb and a Windows zip in dist/

package-deb: build
	@build/setup.sh package
	build/linux/deb.sh

package-windows: frontend
	@build/setup.sh package
	build/windows/zip.sh

package-macos: frontend ## On a Mac, make Chaperone.app in dist/
	build/darwin/bundle.sh

install: build ## Install for this user on Linux, or under PREFIX
	DESTDIR='$(DESTDIR)' build/linux/install.sh '$(PREFIX)'

uninstall: ## Offer to disconnect Zed, then remove what "make install" put there
	DESTDIR='$(DESTDIR)' build/linux/install.sh --remove '$(PREFIX)'

clean: ## Delete bin/ and dist/
	rm -rf bin dist
