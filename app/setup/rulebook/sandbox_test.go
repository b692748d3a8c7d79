package rulebook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"chaperone/engine"
	"chaperone/engine/effect/factstest"
	"chaperone/settingswatch"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func sandboxOn(t *testing.T, goos, settings string, env map[string]string) *Sandbox {
	t.Helper()
	loc := settingswatch.LocateIn(t.TempDir())
	loc.OS = goos
	write(t, loc.ZedSettings, settings)
	return &Sandbox{Book{Locations: loc, Settings: settingswatch.Load(loc)}, func(name string) string { return strings.ReplaceAll(env[name], "~", loc.Home) }}
}

func (s *Sandbox) save(t *testing.T, edit SandboxEdit) engine.Sandbox {
	t.Helper()
	plan, err := s.Plan(edit)
	if err == nil {
		err = plan.NewCaches.Apply()
	}
	apply(t, plan.Changes, err)
	s.Settings = settingswatch.Load(s.Locations)
	return s.Settings.Zed.Sandbox
}

func (s *Sandbox) preset(title string) SandboxPreset {
	presets := s.Presets(nil)
	return presets[slices.IndexFunc(presets, func(p SandboxPreset) bool { return p.Title == title })]
}

func TestPresetsFollowTheProjectsFiles(t *testing.T) {
	s := sandboxOn(t, "linux", "{}", nil)
	for files, want := range map[string]string{
		"package.json":                          "npm",
		"package.json pnpm-lock.yaml":           "pnpm",
		"yarn.lock packages/web/package.json":   "Yarn",
		"pyproject.toml uv.lock api/go.mod":     "uv Go",
		"requirements-dev.txt src/App/A.csproj": "pip NuGet",
		"Cargo.toml node_modules/x/Gemfile":     "Cargo",
		"README.md":                             "",
	} {
		root := t.TempDir()
		for file := range strings.FieldsSeq(files) {
			write(t, filepath.Join(root, file), "")
		}
		var got []string
		for _, preset := range s.Presets([]string{root}) {
			if len(preset.Projects) > 0 {
				got = append(got, preset.Title)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", files, got, want)
		}
	}
}

func TestAProjectsOwnRegistriesAreOfferedApart(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, ".npmrc"), "@acme:registry=https://me:fake-password@npm.acme.example:8443\r\n")
	write(t, filepath.Join(root, "package-lock.json"), `"resolved": "https://registry.npmjs.org/a.tgz",
		"url": "https://sponsors.example/a",
		"resolved": "https://10.0.0.1/c.tgz",
		"resolved": "https://files.acme.example/b.tgz"`)
	presets := sandboxOn(t, "linux", "{}", nil).Presets([]string{root})
	if diff := cmp.Diff([]string{"files.acme.example", "npm.acme.example"}, presets[len(presets)-2].Opens.Hosts); diff != "" {
		t.Error(diff)
	}
	if hosts := presets[0].Opens.Hosts; len(hosts) != 1 {
		t.Errorf("the preset for npm opens %q", hosts)
	}
}

func TestCachesOfEachSystem(t *testing.T) {
	for _, c := range []struct {
		goos, title string
		env         map[string]string
		want        string
	}{
		{"linux", "pip", nil, "~/.cache/pip"},
		{"darwin", "pip", nil, "~/Library/Caches/pip"},
		{"darwin", "uv", nil, "~/.cache/uv"},
		{"darwin", "pnpm", nil, "~/Library/pnpm/store ~/Library/Caches/pnpm"},
		{"linux", "pnpm", map[string]string{"PNPM_HOME": "~/p", "PATH": "~/p", "XDG_CACHE_HOME": "~/c"}, "~/p/store ~/c/pnpm"},
		{"linux", "Cargo", nil, "~/.cargo/registry"},
		{"linux", "Maven", nil, "~/.m2/repository"},
		{"linux", "Gradle", nil, "~/.gradle/caches"},
		{"linux", "npm", map[string]string{"npm_config_cache": "~"}, ""},
		{"linux", "npm", map[string]string{"npm_config_cache": "~/tools", "PATH": "~/tools/bin"}, ""},
	} {
		s := sandboxOn(t, c.goos, "{}", c.env)
		got := strings.ReplaceAll(strings.Join(s.preset(c.title).Opens.WritePaths, " "), s.Locations.Home, "~")
		if filepath.ToSlash(got) != c.want {
			t.Errorf("%s on %s with %v: got %q, want %q", c.title, c.goos, c.env, got, c.want)
		}
	}
}

// asksToWiden reports whether the engine stops a harmless command for the sites and folders that it asks for.
func (s *Sandbox) asksToWiden(asked engine.Sandbox) bool {
	input, _ := json.Marshal(map[string]any{"command": "ls", "allow_hosts": append([]string{}, asked.Hosts...), "fs_write_paths": append([]string{}, asked.WritePaths...)})
	action := engine.Action{Call: engine.Call{Tool: "terminal", Input: input}, Workspace: []string{"/project"}, Editor: engine.Editor{Sandboxed: true}}
	return engine.Decide(action, engine.NewPolicy(s.Settings.Sources).InMode("auto"), factstest.World{}).Verdict != engine.Allow
}

func TestEveryPresetTurnsOnAndOff(t *testing.T) {
	s := sandboxOn(t, "linux", "{}", nil)
	presets := s.Presets(nil)
	for i, preset := range presets {
		if i == 0 && !s.asksToWiden(preset.Opens) {
			t.Errorf("what %s opens is open without it", preset.Title)
		}
		s.save(t, s.preset(preset.Title).Switch)
		if s.asksToWiden(preset.Opens) {
			t.Errorf("with %s on, a command still asks for what it opens", preset.Title)
		}
		if i < len(presets)-1 && len(preset.Opens.WritePaths) == 0 {
			t.Errorf("%s has no cache", preset.Title)
		}
	}
	for _, preset := range presets {
		if !s.preset(preset.Title).On {
			t.Fatalf("%s went off with another", preset.Title)
		}
		s.save(t, s.preset(preset.Title).Switch)
	}
	if left := s.Settings.Zed.Sandbox; !left.Empty() || len(s.Settings.Problems) > 0 {
		t.Errorf("left: %+v, %v", left, s.Settings.Problems)
	}
}

func TestSitesAsPeopleTypeThem(t *testing.T) {
	s := sandboxOn(t, "linux", "{}", nil)
	for typed, want := range map[string]string{
		" Example.COM. ": "example.com", "https://me:fake@example.com:8443/a?b#c": "example.com", "example.com/docs": "example.com",
		"*.example.com": "*.example.com", "bücher.example": "xn--bcher-kva.example", "a.example, b.example": "a.example b.example",
		"10.0.0.1": "", "http://[::1]:80": "", "localhost:3000": "", "a.*.com": "", "*": "", "*.com": "", "a..b": "", "https://": "",
	} {
		plan, err := s.Plan(SandboxEdit{Add: engine.Sandbox{Hosts: []string{typed}}})
		if got := strings.Join(plan.Added.Hosts, " "); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
}

func TestFoldersThatWouldUndoTheSandboxAreRefused(t *testing.T) {
	s := sandboxOn(t, "linux", "{}", nil)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(s.Locations.ZedDir, link); err != nil {
		t.Skip(err)
	}
	for _, typed := range []string{"~", "/", filepath.Dir(s.Locations.ZedDir), link, "~/missing", "relative"} {
		if _, err := s.Plan(SandboxEdit{Add: engine.Sandbox{WritePaths: []string{typed}}}); err == nil {
			t.Errorf("%s was accepted", typed)
		}
	}
}

func TestSwitchesAndRemovalsReachEveryLayer(t *testing.T) {
	s := sandboxOn(t, "linux", `{"agent": {"sandbox_permissions": {"allow_all_hosts": false, "allow_unsandboxed": true,
			"write_paths": [{"requested": "/link", "resolved": "/data"}]}},
		"linux": {"agent": {"sandbox_permissions": {"allow_unsandboxed": true, "network_hosts": ["A.example"]}}},
		"macos": {"agent": {"sandbox_permissions": {"network_hosts": ["a.example"]}}}}`, nil)
	got := s.save(t, SandboxEdit{
		Add:    engine.Sandbox{AllHosts: true},
		Remove: engine.Sandbox{Unsandboxed: true, Hosts: []string{"a.example"}, WritePaths: []string{"/data"}},
	})
	if diff := cmp.Diff(engine.Sandbox{AllHosts: true}, got); diff != "" || len(s.View().Sites) != 1 {
		t.Fatal(diff, s.View())
	}
	if s.save(t, SandboxEdit{Remove: engine.Sandbox{Hosts: []string{"a.example"}}, Layer: "settings.json (macos)"}); len(s.View().Sites) > 0 {
		t.Error(s.View())
	}
}

func TestNothingIsAddedToAListThatZedDrops(t *testing.T) {
	s := sandboxOn(t, "linux", "{}", nil)
	write(t, s.Locations.ZedGlobal, `{"agent": {"sandbox_permissions": {"network_hosts": [1]}}}`)
	if _, err := s.Plan(SandboxEdit{Add: engine.Sandbox{Hosts: []string{"a.example"}}}); err == nil {
		t.Error("it was planned")
	}
}

func TestWindowsTakesNoSites(t *testing.T) {
	s := sandboxOn(t, "windows", `{"agent": {"sandbox_permissions": {"network_hosts": ["a.example"], "warn_ntfs_grants": true}}}`, nil)
	if _, err := s.Plan(SandboxEdit{Add: engine.Sandbox{Hosts: []string{"b.example"}}}); err == nil || len(s.Presets(nil)) > 0 {
		t.Error("a site is on offer")
	}
	if len(s.Settings.Problems) != 1 {
		t.Errorf("problems: %v", s.Settings.Problems)
	}
	repair := *s.View().Repair
	repair.QuietNTFS = new(true)
	if got := s.save(t, repair); !got.Empty() || !s.Settings.Zed.QuietNTFS || len(s.Settings.Problems) > 0 || s.View().Repair != nil {
		t.Errorf("%+v", s.Settings)
	}
}
