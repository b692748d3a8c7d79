package settingswatch

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"chaperone/engine"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/policy"
	"chaperone/settingswatch/zed"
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
	own source[policy.Project]
	zed source[zed.Project]
}

// Read returns what a root's files say now, and their faults. A broken file is
// replaced by the last good version that p has read; without one, Unread is set.
func (p *Projects) Read(root string) (engine.Project, []engine.Problem) {
	files := p.refresh(root)
	defer files.mu.Unlock()
	own, editor := files.own.value, files.zed.value
	project := engine.Project{
		Root: root, Digest: own.Digest, Mode: own.Mode,
		Secrets:        slices.Concat(own.Secrets, editor.PrivateFiles),
		ArtifactStores: own.ArtifactStores,
		Unread:         cmp.Or(files.own.unread(), files.zed.unread()),
	}
	if len(own.ToolPermissions.Tools)+len(editor.Rules.Tools) > 0 {
		project.Rules = zedrules.Merge(own.ToolPermissions, editor.Rules)
	}
	return project, slices.Concat(files.own.problems(), files.zed.problems())
}

// Zed returns the MCP servers that a root's .zed/settings.json names, and its
// terminal shell, which is empty if it chooses none.
func (p *Projects) Zed(root string) (servers []zed.ContextServer, shell string) {
	files := p.refresh(root)
	defer files.mu.Unlock()
	editor := files.zed.value
	for _, id := range slices.Sorted(maps.Keys(editor.Servers)) {
		servers = append(servers, zed.ContextServer{ID: id, Enabled: editor.Servers[id]})
	}
	if editor.Shell != nil {
		shell = *editor.Shell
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
			own: newSource(filepath.Join(root, policy.ProjectFile), policy.ReadProject),
			zed: newSource(filepath.Join(root, zed.ProjectFile), zed.ReadProject),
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
