package settingswatch

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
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

// For returns what the project files say that govern these workspace roots, and
// their faults. Those in the folders above a root count too, and come first, so
// that opening a sub-folder is no way out of them. The modes are those of the snapshot.
func (p *Projects) For(s *Snapshot, roots ...string) (projects []engine.Project, problems []engine.Problem) {
	for _, folder := range governing(roots) {
		files := p.refresh(folder)
		project, faults := files.project(folder)
		own, broken := files.own.value, files.own.found.Broken
		files.mu.Unlock()
		if own.Mode != "" {
			var problem *engine.Problem
			if project.Mode, problem = own.ModeAmong(s.Policy.AllModes()); problem != nil && !broken {
				problem.File = files.own.path
				faults = append(faults, *problem)
			}
		}
		// The last good version goes on protecting, but it is no longer the file that was trusted.
		if broken {
			project.Digest = ""
		}
		projects, problems = append(projects, project), append(problems, faults...)
	}
	return projects, problems
}

// governing lists the roots and the folders above them that have project files, the outermost first.
func governing(roots []string) (folders []string) {
	seen := map[string]bool{}
	for _, root := range roots {
		if !filepath.IsAbs(root) {
			continue
		}
		root = filepath.Clean(root)
		resolved, _ := follow(root)
		for _, folder := range slices.Concat(above(root), above(resolved)) {
			if !hasProjectFiles(folder) {
				continue
			}
			if target, _ := follow(folder); !seen[target] {
				seen[target], folders = true, append(folders, folder)
			}
		}
		if !slices.Contains(folders, root) {
			seen[resolved], folders = true, append(folders, root)
		}
	}
	// One root may lie above another.
	slices.SortStableFunc(folders, func(a, b string) int { return depth(a) - depth(b) })
	return folders
}

// above lists the folders around one.
func above(folder string) (folders []string) {
	for parent := filepath.Dir(folder); parent != folder; folder, parent = parent, filepath.Dir(parent) {
		folders = append(folders, parent)
	}
	return folders
}

func depth(folder string) int {
	resolved, _ := follow(folder)
	return len(above(resolved))
}

// hasProjectFiles is false for a folder such as /tmp, where any user may leave files.
func hasProjectFiles(folder string) bool {
	if !exists(filepath.Join(folder, policy.ProjectFile)) && !exists(filepath.Join(folder, zed.ProjectFile)) {
		return false
	}
	const shared = fs.ModeSticky | 0o002
	info, err := os.Stat(folder)
	return err != nil || info.Mode()&shared != shared
}

// Read returns what the files in one folder say, and their faults. A broken file is replaced
// by the last good version that p has read; without one, Unread is set. Decisions need [Projects.For].
func (p *Projects) Read(root string) (engine.Project, []engine.Problem) {
	files := p.refresh(root)
	defer files.mu.Unlock()
	return files.project(root)
}

func (files *project) project(root string) (engine.Project, []engine.Problem) {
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
