package contain

import (
	"path"
	"strings"
)

// cacheKind says what becomes of a contained command's writes to a tool's folder.
type cacheKind string

const (
	// downloads are kept when loose and thrown away when tight. Without overlays they are read-only when tight.
	downloads cacheKind = "downloads"
	// rebuilt is like downloads, but the tool needs to write it and can fill it again. Without overlays it starts empty.
	rebuilt cacheKind = "rebuilt"
	// passing folders also hold settings or programs, so writes are always thrown away. Without overlays they are read-only.
	passing cacheKind = "passing"
	// private folders always start empty: they tell a tool of its daemons, which run outside.
	private cacheKind = "private"
)

// cache is a folder in which a tool keeps its own state.
type cache struct {
	Path string    `json:"path"`
	Kind cacheKind `json:"kind"`
	// Tools are the programs that use it. A missing folder is made only where one of them is installed.
	Tools []string `json:"tools,omitempty"`
	// Variable, if any, moves just this folder.
	Variable string `json:"variable,omitempty"`
}

// cachesOf lists the tools' folders. No folder is kept that is on a PATH or that a tool, a shell
// or a git hook takes settings from: so not ~/.cache or ~/.cargo as a whole, nor ~/.npm/_npx.
func cachesOf(goos, home string, getenv func(string) string) (all []cache) {
	folder := func(variable, usual string) string {
		// GOPATH is a list.
		if value, _, _ := strings.Cut(getenv(variable), ":"); path.IsAbs(value) {
			return path.Clean(value)
		}
		return usual
	}
	add := func(kind cacheKind, tools, parent string, names ...string) {
		for _, name := range names {
			all = append(all, cache{Path: path.Join(parent, name), Kind: kind, Tools: strings.Fields(tools)})
		}
	}
	movable := func(kind cacheKind, tools, variable, usual string) {
		all = append(all, cache{folder(variable, usual), kind, strings.Fields(tools), variable})
	}
	xdg := folder("XDG_CACHE_HOME", home+"/.cache")
	system, data := xdg, folder("XDG_DATA_HOME", home+"/.local/share")
	if goos == "darwin" {
		system, data = home+"/Library/Caches", home+"/Library"
	}
	all = append(all, cache{Path: xdg, Kind: passing, Tools: []string{"sh"}, Variable: "XDG_CACHE_HOME"})

	gopath := folder("GOPATH", home+"/go")
	movable(rebuilt, "go", "GOCACHE", system+"/go-build")
	movable(downloads, "go", "GOMODCACHE", gopath+"/pkg/mod")
	add(downloads, "go", gopath, "pkg/sumdb")
	movable(rebuilt, "golangci-lint", "GOLANGCI_LINT_CACHE", system+"/golangci-lint")
	add(rebuilt, "staticcheck", system, "staticcheck")

	npm := folder("npm_config_cache", folder("NPM_CONFIG_CACHE", home+"/.npm"))
	all = append(all, cache{npm, passing, []string{"npm"}, "npm_config_cache"})
	add(downloads, "npm", npm, "_cacache")
	add(rebuilt, "npm", npm, "_logs")
	add(downloads, "pnpm", folder("PNPM_HOME", data+"/pnpm"), "store")
	add(downloads, "pnpm", system, "pnpm")
	add(downloads, "yarn", system, "yarn")
	add(downloads, "yarn", home, ".yarn/berry/cache", ".yarn/berry/metadata", ".yarn/berry/index")
	add(downloads, "bun", folder("BUN_INSTALL", home+"/.bun"), "install/cache")
	movable(downloads, "deno", "DENO_DIR", system+"/deno")
	add(downloads, "", system, "node-gyp", "node/corepack", "ms-playwright", "Cypress")

	movable(rebuilt, "uv", "UV_CACHE_DIR", xdg+"/uv")
	movable(downloads, "pip pip3", "PIP_CACHE_DIR", system+"/pip")
	add(downloads, "poetry", system, "pypoetry")
	add(downloads, "pdm", system, "pdm")
	add(downloads, "", xdg, "huggingface/hub", "huggingface/datasets", "torch")

	cargo := folder("CARGO_HOME", home+"/.cargo")
	all = append(all, cache{cargo, passing, []string{"cargo"}, "CARGO_HOME"})
	add(downloads, "cargo", cargo, "registry", "git")
	// Cargo's locks are files. Sharing them keeps a build outside from writing the registry at the same time.
	add(downloads, "", cargo, ".package-cache", ".package-cache-mutate")

	const gradles = "gradle ./gradlew"
	gradle := folder("GRADLE_USER_HOME", home+"/.gradle")
	all = append(all, cache{gradle, passing, strings.Fields(gradles), "GRADLE_USER_HOME"})
	add(downloads, gradles, gradle, "caches", "wrapper", "jdks")
	add(private, gradles, gradle, "daemon", "native", ".tmp", "notifications", "workers")
	add(private, "", data, "kotlin/daemon")
	add(downloads, "mvn ./mvnw", home, ".m2/repository")
	add(downloads, "./mvnw", home, ".m2/wrapper")
	add(downloads, "sbt", home, ".ivy2/cache", ".sbt/boot")
	add(downloads, "sbt", system, "coursier")

	movable(downloads, "dotnet", "NUGET_PACKAGES", home+"/.nuget/packages")
	add(downloads, "dotnet", home, ".local/share/NuGet")
	add(passing, "dotnet", home, ".dotnet")
	add(downloads, "composer", system, "composer")
	add(downloads, "bundle", home, ".bundle/cache")
	add(downloads, "mix", home, ".hex/packages")
	add(downloads, "dart flutter", folder("PUB_CACHE", home+"/.pub-cache"), "hosted", "hosted-hashes", "git", "_temp")
	add(downloads, "cabal", home, ".cabal/packages", ".cabal/store")
	movable(rebuilt, "ccache", "CCACHE_DIR", system+"/ccache")
	movable(rebuilt, "zig", "ZIG_GLOBAL_CACHE_DIR", xdg+"/zig")
	add(rebuilt, "bazel", system, "bazel")
	if goos == "darwin" {
		add(rebuilt, "", home, "Library/Developer/Xcode/DerivedData", "Library/Caches/org.swift.swiftpm")
	}
	return all
}
