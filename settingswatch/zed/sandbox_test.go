package zed

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
)

func TestSandboxPermissionsMergeAsInZed(t *testing.T) {
	block := func(body string) string { return `"agent": {"sandbox_permissions": ` + body + `}` }
	for name, c := range map[string]struct {
		global, user string
		want         engine.Sandbox
		quiet        bool
		problems     int
	}{
		"lists add up and a later switch wins": {
			global: block(`{"network_hosts": ["a.example"], "allow_all_hosts": true, "allow_fs_write_all": true}`),
			user:   block(`{"network_hosts": [" *.B.example. ", "a.example"], "allow_all_hosts": false, "warn_ntfs_grants": false}`),
			want:   engine.Sandbox{Hosts: []string{"a.example", "*.b.example"}, AllPaths: true}, quiet: true,
		},
		"both forms of a path": {
			user: block(`{"write_paths": ["/a/./b/../c/", {"requested": "/link", "resolved": "/real"}, "C:/x/../y"]}`),
			want: engine.Sandbox{WritePaths: []string{"/a/c", "/real", `C:\y`}},
		},
		"entries that open nothing": {
			user: block(`{"write_paths": ["~/.npm", "/../x", "/ok"], "network_hosts": ["10.0.0.1", "localhost", "https://a.example", "a.*.example", "*"]}`),
			want: engine.Sandbox{WritePaths: []string{"/ok"}}, problems: 7,
		},
		"a bad value costs its own key": {
			global: block(`{"allow_unsandboxed": true}`),
			user:   block(`{"network_hosts": ["a.example", 1], "write_paths": "/a", "allow_unsandboxed": "false", "allow_all_hosts": true}`),
			want:   engine.Sandbox{AllHosts: true, Unsandboxed: true}, problems: 3,
		},
		"another system's block": {
			user: `"macos": {` + block(`{"allow_unsandboxed": true}`) + `}, "linux": {` + block(`{"allow_all_hosts": true}`) + `}`,
			want: engine.Sandbox{AllHosts: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var r jsonc.Report
			z := Merge(append(ReadGlobal(&r, []byte("{"+c.global+"}")), ReadSettings(&r, []byte("{"+c.user+"}"))...), "linux", "", "")
			if diff := cmp.Diff(c.want, z.Sandbox); diff != "" || z.QuietNTFS != c.quiet || len(r.Problems) != c.problems {
				t.Errorf("quiet %v, problems %v\n%s", z.QuietNTFS, r.Problems, diff)
			}
		})
	}
}
