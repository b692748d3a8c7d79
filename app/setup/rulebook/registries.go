package rulebook

import (
	"cmp"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine"
)

// packageManager is what one tool needs of the sandbox to fetch a project's dependencies.
type packageManager struct {
	title string
	// signs are the files that only this tool uses. A manifest, which others read
	// too, counts in a project that shows no sign of a tool of the same family.
	family          string
	signs, manifest string
	hosts           string
	// caches hold downloads only. The folders around them hold programs and logins, and stay closed.
	caches []string
	// limit says what the preset leaves out, or what it costs beyond the usual.
	limit string
}

// packageManagers lists the tools with their caches on Linux or macOS.
func (s Sandbox) packageManagers() []packageManager {
	set := func(variable string) string {
		if value := s.Getenv(variable); filepath.IsAbs(value) {
			return filepath.Clean(value)
		}
		return ""
	}
	in := func(folder, name string) string { return filepath.Join(folder, filepath.FromSlash(name)) }
	or := func(variable, folder, name string) string { return cmp.Or(set(variable), in(folder, name)) }
	home := s.Locations.Home
	// Some tools follow XDG on macOS too.
	xdgCache, xdgData := or("XDG_CACHE_HOME", home, ".cache"), or("XDG_DATA_HOME", home, ".local/share")
	cache, data, yarn := xdgCache, xdgData, "yarn"
	if s.Locations.OS == "darwin" {
		cache, data, yarn = in(home, "Library/Caches"), in(home, "Library"), "Yarn"
	}
	cargo, goPath := or("CARGO_HOME", home, ".cargo"), filepath.SplitList(or("GOPATH", home, "go"))[0]
	const (
		npm   = "registry.npmjs.org"
		pypi  = "pypi.org files.pythonhosted.org"
		maven = "repo.maven.apache.org repo1.maven.org"
		java  = "Java does not use the sandbox's proxy unless it is told to, so a download may still fail."
	)
	return []packageManager{
		{title: "npm", family: "node", signs: "package-lock.json npm-shrinkwrap.json", manifest: "package.json", hosts: npm,
			caches: []string{cmp.Or(set("npm_config_cache"), or("NPM_CONFIG_CACHE", home, ".npm"))}},
		{title: "pnpm", family: "node", signs: "pnpm-lock.yaml pnpm-workspace.yaml", hosts: npm,
			caches: []string{in(or("PNPM_HOME", data, "pnpm"), "store"), in(cache, "pnpm")}},
		{title: "Yarn", family: "node", signs: "yarn.lock .yarnrc.yml", hosts: "registry.yarnpkg.com " + npm,
			caches: []string{or("YARN_CACHE_FOLDER", cache, yarn), in(home, ".yarn/berry")}},
		{title: "Bun", family: "node", signs: "bun.lock bun.lockb", hosts: npm,
			caches: []string{or("BUN_INSTALL_CACHE_DIR", or("BUN_INSTALL", home, ".bun"), "install/cache")}},
		{title: "pip", family: "python", signs: "requirements*.txt Pipfile", manifest: "pyproject.toml setup.py", hosts: pypi,
			caches: []string{or("PIP_CACHE_DIR", cache, "pip")}, limit: "It can install only into an environment inside the project."},
		{title: "uv", family: "python", signs: "uv.lock uv.toml", hosts: pypi, caches: []string{or("UV_CACHE_DIR", xdgCache, "uv")}},
		{title: "Cargo", signs: "Cargo.toml", hosts: "index.crates.io static.crates.io", caches: []string{in(cargo, "registry")}},
		{title: "Go", signs: "go.mod go.work", hosts: "proxy.golang.org sum.golang.org",
			caches: []string{or("GOMODCACHE", goPath, "pkg/mod"), in(goPath, "pkg/sumdb"), or("GOCACHE", cache, "go-build")}},
		{title: "Maven", signs: "pom.xml", hosts: maven, caches: []string{in(home, ".m2/repository")}, limit: java},
		{title: "Gradle", signs: "build.gradle build.gradle.kts settings.gradle settings.gradle.kts",
			hosts:  maven + " plugins.gradle.org plugins-artifacts.gradle.org",
			caches: []string{in(or("GRADLE_USER_HOME", home, ".gradle"), "caches")}, limit: java},
		{title: "Bundler", signs: "Gemfile", hosts: "rubygems.org index.rubygems.org",
			caches: []string{or("BUNDLE_USER_CACHE", home, ".bundle/cache")}, limit: "It can install only into a folder inside the project, such as vendor/bundle."},
		{title: "Composer", signs: "composer.json", hosts: "repo.packagist.org packagist.org api.github.com codeload.github.com",
			caches: []string{or("COMPOSER_CACHE_DIR", cache, "composer")}, limit: "Its packages come from GitHub, to which a command could then also send things."},
		{title: "NuGet", signs: "*.csproj *.fsproj *.vbproj *.sln *.slnx packages.config", hosts: "api.nuget.org globalcdn.nuget.org",
			caches: []string{or("NUGET_PACKAGES", home, ".nuget/packages"), or("NUGET_HTTP_CACHE_PATH", xdgData, "NuGet/http-cache")}},
	}
}

// documentationSites take nothing from a visitor who is not signed in.
var documentationSites = strings.Fields(`developer.mozilla.org nodejs.org react.dev www.typescriptlang.org docs.python.org
	doc.rust-lang.org docs.rs go.dev pkg.go.dev docs.oracle.com docs.ruby-lang.org www.php.net learn.microsoft.com docs.github.com`)

// usedIn reports whether a project with these files uses the tool.
func (m packageManager) usedIn(files []string, all []packageManager) bool {
	return len(named(files, m.signs)) > 0 || len(named(files, m.manifest)) > 0 && !slices.ContainsFunc(all, func(other packageManager) bool {
		return other.family == m.family && len(named(files, other.signs)) > 0
	})
}

// named returns the files whose name matches one of the patterns.
func named(files []string, patterns string) (found []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		for _, file := range files {
			if matched, _ := filepath.Match(pattern, filepath.Base(file)); matched {
				found = append(found, file)
			}
		}
	}
	return found
}

// The search of a project goes deep enough for packages/web/package.json, and stays quick in a large one.
const (
	searchedDepth   = 2
	searchedFolders = 100
	searchedBytes   = 1 << 20
)

// topFiles lists the files near a project's top, those of its dependencies aside.
func topFiles(root string) (files []string) {
	folders := []string{root}
	for i := 0; i < len(folders); i++ {
		entries, _ := os.ReadDir(folders[i]) // what cannot be read shows no sign
		depth := strings.Count(folders[i][len(root):], string(filepath.Separator))
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.Type().IsRegular():
				files = append(files, filepath.Join(folders[i], name))
			case !entry.IsDir() || depth == searchedDepth || len(folders) == searchedFolders:
			case name[0] != '.' && !slices.Contains([]string{"node_modules", "vendor", "target", "venv", "dist", "build"}, name):
				folders = append(folders, filepath.Join(folders[i], name))
			}
		}
	}
	return files
}

// sourceKeys are what stands before the address of a registry or a package in sourceFiles.
var sourceKeys = []string{"resolved", "tarball", "registry", "index-url", "sparse", "remote"}

const sourceFiles = "package-lock.json yarn.lock pnpm-lock.yaml .npmrc uv.lock requirements*.txt Cargo.lock Gemfile.lock"

// sourcesIn returns the hosts from which a project's files say that its packages come.
func sourcesIn(files []string) (hosts []string) {
	for _, name := range named(files, sourceFiles) {
		for line := range strings.Lines(startOf(name)) {
			before, rest, found := strings.Cut(line, "https://")
			before = strings.TrimRight(before, ` "':=+`)
			if !found || !slices.ContainsFunc(sourceKeys, func(key string) bool { return strings.HasSuffix(before, key) }) {
				continue
			}
			if address, err := url.Parse("https://" + rest[:strings.IndexAny(rest+"/", "/\"' \r\n")]); err == nil {
				if host, ok := engine.SandboxHost(address.Hostname()); ok && host[0] != '*' && !slices.Contains(hosts, host) {
					hosts = append(hosts, host)
				}
			}
		}
	}
	return hosts
}

// startOf returns the whole lines within a file's first searchedBytes.
func startOf(name string) string {
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, searchedBytes))
	if len(text) == searchedBytes {
		return string(text[:strings.LastIndexByte(string(text), '\n')+1])
	}
	return string(text)
}

// SandboxPreset is a ready set of sites and folders.
type SandboxPreset struct {
	Title string `json:"title"`
	// Projects names the known projects that need it.
	Projects []string       `json:"projects"`
	Opens    engine.Sandbox `json:"opens"`
	Limit    string         `json:"limit"`
	// Suggested is false for a package manager that is off, and that no known project uses.
	Suggested bool `json:"suggested"`
	On        bool `json:"on"`
	// Switch turns it on, or off but for what another preset needs.
	Switch SandboxEdit `json:"switch"`
}

// Presets lists the package managers, the further registries that the projects name, and the
// documentation sites. There are none on Windows, where no site can be listed and the caches lie inside WSL.
func (s Sandbox) Presets(projects []string) []SandboxPreset {
	if !s.takesSites() {
		return nil
	}
	managers := s.packageManagers()
	var presets []SandboxPreset
	var usual []string
	for _, m := range managers {
		caches := slices.DeleteFunc(m.caches, func(folder string) bool { return s.refuseFolder(folder) != nil || s.folderRisk(folder) != "" })
		presets = append(presets, SandboxPreset{Title: m.title, Limit: m.limit, Opens: engine.Sandbox{Hosts: strings.Fields(m.hosts), WritePaths: caches}})
		usual = append(usual, strings.Fields(m.hosts)...)
	}
	for _, root := range projects {
		files, name := topFiles(root), filepath.Base(root)
		for i, m := range managers {
			if m.usedIn(files, managers) {
				presets[i].Projects = append(presets[i].Projects, name)
			}
		}
		if hosts := slices.DeleteFunc(sourcesIn(files), func(host string) bool { return slices.Contains(usual, host) }); len(hosts) > 0 {
			presets = append(presets, SandboxPreset{
				Title: "Other registries of " + name, Projects: []string{name}, Opens: engine.Sandbox{Hosts: hosts},
				Limit: "Whoever wrote the project chose these sites. Open them only if you know them.",
			})
		}
	}
	presets = append(presets, SandboxPreset{Title: "Documentation sites", Opens: engine.Sandbox{Hosts: documentationSites}, Suggested: true})

	saved := s.Settings.Zed.Sandbox
	for i := range presets {
		p := &presets[i]
		p.On = len(without(p.Opens.Hosts, saved.Hosts))+len(without(p.Opens.WritePaths, saved.WritePaths)) == 0 &&
			!slices.ContainsFunc(p.Opens.WritePaths, func(folder string) bool { return !IsFolder(folder) })
		p.Suggested = p.Suggested || p.On || len(p.Projects) > 0
	}
	for i, p := range presets {
		if !p.On {
			presets[i].Switch.Add = p.Opens
			continue
		}
		presets[i].Switch.Remove = p.Opens
		for _, other := range presets {
			if other.On && !slices.Equal(other.Opens.WritePaths, p.Opens.WritePaths) {
				presets[i].Switch.Remove.Hosts = without(presets[i].Switch.Remove.Hosts, other.Opens.Hosts)
			}
		}
	}
	return presets
}

func without(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(entry string) bool { return slices.Contains(others, entry) })
}
