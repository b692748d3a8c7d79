package settingswatch

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"chaperone/engine"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
)

// A project's two files, from its root. These are also the layers of their rules.
const (
	ProjectFile    = ".chaperone.json"
	ProjectZedFile = ".zed/settings.json"
)

// maxProjects bounds the cache, which starts afresh when it is full.
const maxProjects = 256

// Projects reads the files in workspace roots. Each read looks at the disk, and
// parses only what has changed. The zero value is ready, and safe for concurrent use.
type Projects struct {
	mu    sync.Mutex
	roots map[string]*project
}

type project struct {
	mu  sync.Mutex
	own source[projectPolicy]
	zed source[projectZed]
}

// projectPolicy is the content of .chaperone.json.
type projectPolicy struct {
	Mode            string               `json:"mode"`
	Secrets         []string             `json:"secrets"`
	ArtifactStores  []string             `json:"artifact_stores"`
	ToolPermissions zedrules.Permissions `json:"tool_permissions"`
	digest          string
}

// projectZed is what counts in a project's .zed/settings.json.
type projectZed struct {
	rules        zedrules.Permissions
	privateFiles []string
	servers      map[string]bool
	shell        *string
}

// Read returns what a root's files say now, and their faults. A broken file is
// replaced by the last good version that p has read; without one, Unread is set.
func (p *Projects) Read(root string) (engine.Project, []engine.Problem) {
	files := p.refresh(root)
	defer files.mu.Unlock()
	own, zed := files.own.value, files.zed.value
	project := engine.Project{
		Root: root, Digest: own.digest, Mode: own.Mode,
		Secrets:        slices.Concat(own.Secrets, zed.privateFiles),
		ArtifactStores: own.ArtifactStores,
		Unread:         cmp.Or(files.own.unread(), files.zed.unread()),
	}
	if len(own.ToolPermissions.Tools)+len(zed.rules.Tools) > 0 {
		project.Rules = zedrules.Merge(own.ToolPermissions, zed.rules)
	}
	return project, slices.Concat(files.own.problems(), files.zed.problems())
}

// Zed returns the MCP servers that a root's .zed/settings.json names, and its
// terminal shell, which is empty if it chooses none.
func (p *Projects) Zed(root string) (servers []ContextServer, shell string) {
	files := p.refresh(root)
	defer files.mu.Unlock()
	zed := files.zed.value
	for _, id := range slices.Sorted(maps.Keys(zed.servers)) {
		servers = append(servers, ContextServer{ID: id, Enabled: zed.servers[id]})
	}
	if zed.shell != nil {
		shell = *zed.shell
	}
	return servers, shell
}

// refresh returns the root's files, freshly read and locked.
func (p *Projects) refresh(root string) *project {
	p.mu.Lock()
	files := p.roots[root]
	if files == nil {
		if p.roots == nil || len(p.roots) >= maxProjects {
			p.roots = map[string]*project{}
		}
		files = &project{
			own: newSource(filepath.Join(root, ProjectFile), readProjectPolicy),
			zed: newSource(filepath.Join(root, ProjectZedFile), readProjectZed),
		}
		p.roots[root] = files
	}
	p.mu.Unlock()

	files.mu.Lock()
	now := time.Now()
	files.own.refresh(now, true)
	files.zed.refresh(now, true)
	return files
}

func readProjectPolicy(r *report, text []byte) projectPolicy {
	var own projectPolicy
	root := r.parse(text)
	if root == nil {
		return own
	}
	// A key that only the user may set is no slip, so the rest of the file still applies.
	userKeys, projectKeys := fieldsOf(reflect.TypeFor[Policy]()), fieldsOf(reflect.TypeFor[projectPolicy]())
	usable := root.Without(func(member *jsonc.Node) bool {
		foreign := userKeys[member.Key] != nil && projectKeys[member.Key] == nil
		if foreign {
			r.warn(member, "Set it in your own policy, if you want it.", "A project cannot set %q, so it is ignored.", member.Key)
		}
		return foreign
	})
	decode(r, usable, reflect.ValueOf(&own).Elem(), "")
	checkShared(r, root)
	if mode := root.Get("mode"); mode.Text() == engine.ModeBypass {
		r.warn(mode, "Choose another mode.", "A project cannot turn on bypass, so this mode is ignored.")
	}
	own.ToolPermissions = tightening(r, own.ToolPermissions, root.Get("tool_permissions"), ProjectFile)
	digest := sha256.Sum256(text)
	own.digest = hex.EncodeToString(digest[:])
	return own
}

func readProjectZed(r *report, text []byte) projectZed {
	root := r.parse(text)
	return projectZed{
		rules:        tightening(r, readZedPermissions(r, root), root.Get("agent", "tool_permissions"), ProjectZedFile),
		privateFiles: readPrivateFiles(r, root),
		servers:      readContextServers(root),
		shell:        readShell(root),
	}
}

// tightening keeps a project's deny and confirm rules, and reports the rest as ignored.
func tightening(r *report, rules zedrules.Permissions, at *jsonc.Node, layer string) zedrules.Permissions {
	const mend = "Move it to your own rules, if you want it."
	if rules.Default != "" {
		r.warn(defaultOf(at), mend, "A project cannot set a default, so this one is ignored.")
	}
	kept := zedrules.Permissions{Tools: map[string]zedrules.ToolRules{}}
	for _, entry := range at.Get("tools").Members() {
		tool := rules.Tools[entry.Key]
		if tool.Default != "" {
			r.warn(defaultOf(entry), mend, "A project cannot set a default, so the one for %.60q is ignored.", entry.Key)
		}
		if len(tool.AlwaysAllow) > 0 {
			r.warn(entry.Get(string(zedrules.AlwaysAllow)), mend, "A project cannot allow anything, so its allow rules for %.60q are ignored.", entry.Key)
		}
		if len(tool.AlwaysDeny)+len(tool.AlwaysConfirm) > 0 {
			kept.Tools[entry.Key] = zedrules.ToolRules{AlwaysDeny: tool.AlwaysDeny, AlwaysConfirm: tool.AlwaysConfirm}
		}
	}
	return labelled(kept, layer)
}
