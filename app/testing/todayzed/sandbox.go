//go:build linux

package todayzed

import (
	"slices"
	"strings"
)

const sandboxKey = "agent.sandbox_permissions."

// access is what a call asks of the sandbox, or what has been opened in it.
type access struct {
	Hosts       []string `json:"allow_hosts"`
	Paths       []string `json:"fs_write_paths"`
	AllHosts    bool     `json:"allow_all_hosts"`
	AllPaths    bool     `json:"allow_fs_write_all"`
	Unsandboxed bool     `json:"unsandboxed"`
}

// sandboxed reports whether the sandbox is switched on.
func (l layers) sandboxed() bool { return !l.get(sandboxKey + "allow_unsandboxed").Bool() }

// opened leaves out allow_unsandboxed, which closes no prompt.
func (l layers) opened() access {
	return access{
		Hosts: l.list(sandboxKey + "network_hosts"), Paths: l.list(sandboxKey + "write_paths"),
		AllHosts: l.get(sandboxKey + "allow_all_hosts").Bool(), AllPaths: l.get(sandboxKey + "allow_fs_write_all").Bool(),
	}
}

func (a access) with(b access) access {
	return access{
		Hosts: slices.Concat(a.Hosts, b.Hosts), Paths: slices.Concat(a.Paths, b.Paths),
		AllHosts: a.AllHosts || b.AllHosts, AllPaths: a.AllPaths || b.AllPaths, Unsandboxed: a.Unsandboxed || b.Unsandboxed,
	}
}

func (a access) covers(asked access) bool {
	if asked.Unsandboxed {
		return a.Unsandboxed
	}
	return (a.AllHosts || !asked.AllHosts && allWithin(asked.Hosts, a.Hosts, hostWithin)) &&
		(a.AllPaths || !asked.AllPaths && allWithin(asked.Paths, a.Paths, pathWithin))
}

func allWithin(asked, open []string, within func(asked, open string) bool) bool {
	return !slices.ContainsFunc(asked, func(one string) bool {
		return !slices.ContainsFunc(open, func(o string) bool { return within(one, o) })
	})
}

func hostWithin(host, pattern string) bool {
	suffix, wild := strings.CutPrefix(pattern, "*")
	return host == pattern || wild && strings.HasSuffix(host, suffix)
}

func pathWithin(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// edits are what "always" saves.
func (a access) edits() (edits []edit) {
	for _, host := range a.Hosts {
		edits = append(edits, edit{sandboxKey + "network_hosts.-1", host})
	}
	for _, path := range a.Paths {
		edits = append(edits, edit{sandboxKey + "write_paths.-1", path})
	}
	for key, on := range map[string]bool{"allow_all_hosts": a.AllHosts, "allow_fs_write_all": a.AllPaths, "allow_unsandboxed": a.Unsandboxed} {
		if on {
			edits = append(edits, edit{sandboxKey + key, true})
		}
	}
	return edits
}
