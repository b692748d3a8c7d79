package grants

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/settingswatch"
	"chaperone/settingswatch/grants/mark"
	"chaperone/settingswatch/jsonc"
)

func hosts(names ...string) engine.Grant { return engine.Grant{Hosts: names} }
func paths(names ...string) engine.Grant { return engine.Grant{WritePaths: names} }

// sandboxList is what Zed reads in a list of its sandbox_permissions.
func sandboxList(t *testing.T, l settingswatch.Locations, list string) []string {
	t.Helper()
	root, err := jsonc.Parse([]byte(textOf(t, l.ZedGlobal)))
	check(t, err)
	return root.Get("agent", "sandbox_permissions", list).Texts()
}

func TestSandboxGrantLeavesTheUsersEqualEntries(t *testing.T) {
	files := map[string]string{
		"own entries": `{"agent": {"sandbox_permissions": {"network_hosts": ["example.com" /* mine */, "a.test"], "write_paths": [ ]}}}`,
	}
	for name, text := range globalFiles {
		files[name] = text
	}
	for name, text := range files {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := home(t)
			save(t, l.ZedGlobal, text)
			before := settingswatch.Load(l)
			cache := filepath.Join(l.Home, `a /* "b" ]`)
			grant := engine.Grant{Tool: "terminal", Texts: []string{"npm ci"}, Hosts: []string{"example.com", "*.b.test"}, WritePaths: []string{cache}}
			add(t, openGrants(t, l), grant)
			if got := sandboxList(t, l, mark.Hosts); !slices.Equal(got[:2], []string{"*.b.test", "example.com"}) {
				t.Errorf("the hosts are %q", got)
			}
			if got := sandboxList(t, l, mark.WritePaths); !slices.Equal(got, []string{cache}) {
				t.Errorf("the paths are %q", got)
			}
			if settingswatch.Load(l).Revision != before.Revision {
				t.Error("the grant was read as a setting")
			}
			// Another process has only the file to go by.
			if count, err := Clear(l); count != 4 || err != nil {
				t.Errorf("cleared %d: %v", count, err)
			}
			wantText(t, l.ZedGlobal, text)
		})
	}
}

func TestSandboxGrantIsFoundInAFormattedFile(t *testing.T) {
	own, found := mark.Split([]byte(`{"agent": {"sandbox_permissions": {"network_hosts": [
		"a.test" /* chaperone_grant:0 */,
		"a.test"
	]}}}`))
	if len(found) != 1 || strings.Count(string(own), "a.test") != 1 || strings.Contains(string(own), mark.Name) {
		t.Errorf("found %v, leaving %s", found, own)
	}
}

func TestSandboxGrantCoversWhatLiesBeneathIt(t *testing.T) {
	t.Parallel()
	l := home(t)
	cache, link := filepath.Join(l.Home, "cache"), filepath.Join(l.Home, "link")
	check(t, os.MkdirAll(cache, 0o700))
	linked := os.Symlink(cache, link) == nil
	g := openGrants(t, l)
	add(t, g, engine.Grant{Hosts: []string{"a.test", "*.b.test"}, WritePaths: []string{cache}})
	for _, c := range []struct {
		grant engine.Grant
		want  bool
	}{
		{hosts("A.test."), true}, {hosts("c.test", "x.y.b.test"), true}, {hosts("*.x.b.test"), true},
		{hosts("x.a.test"), false}, {hosts("b.test"), false}, {hosts("xb.test"), false},
		{paths(cache), true}, {paths(filepath.Join(cache, "x", "y")), true}, {paths(filepath.Join(link, "x")), linked},
		{paths(cache + "2"), false}, {paths(l.Home), false},
		{terminal("a.test"), false}, {engine.Grant{}, false},
	} {
		if g.Covers(c.grant) != c.want {
			t.Errorf("%+v: want %v", c.grant, c.want)
		}
	}
}

func TestAllHostsAndAllPathsAreNeverGranted(t *testing.T) {
	l := home(t)
	g := openGrants(t, l)
	root := filepath.VolumeName(l.Home) + string(filepath.Separator)
	for _, grant := range []engine.Grant{
		{}, hosts("*"), hosts("*."), hosts(""), hosts("a.*"), hosts("https://a.test/"),
		paths(root), paths(root + "a/.."), paths(""), paths("cache"),
		{Tool: "terminal", Hosts: []string{"a.test"}}, {Texts: []string{"ls"}, Hosts: []string{"a.test"}},
	} {
		if _, err := g.Add(t.Context(), grant); err == nil {
			t.Errorf("%+v was granted", grant)
		}
	}
	wantText(t, l.ZedGlobal, "(missing)")
}
