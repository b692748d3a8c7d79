package recipe

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"chaperone/engine/effect"
)

// Tree is the root folder of a JavaScript workspace.
type Tree struct {
	Source
	// Peek is Read for a file that only says which packages there are, and not what they run.
	Peek func(name string) (string, bool)
	// List gives a folder's entries, and false if they cannot be had.
	List func(dir string) ([]effect.Entry, bool)
}

// Member is a package of a workspace, or a project of Nx.
type Member struct {
	// Dir is relative to the workspace, and "." for its root.
	Dir string
	// Names are those by which a tool may know it.
	Names []string
	// needs maps the packages that it depends on to the versions asked for.
	needs map[string]string
}

// Workspace holds every package that a tool may take for a member, and perhaps more.
type Workspace struct {
	tree Tree
	// Members starts with the root.
	Members []*Member
	// Unclear, if set, says in a phrase why the members may not be all.
	Unclear string
}

// ListsPackages reports whether the text of a package.json makes its folder the root of a workspace.
func ListsPackages(packageJSON string) bool {
	return at(jsonFiles.parse(packageJSON, &Recipe{}), "workspaces") != nil
}

// OpenWorkspace finds the members that the root's files list, and those in the folders that match a further pattern.
// Patterns that leave packages out are ignored.
func OpenWorkspace(tree Tree, further ...string) *Workspace {
	w, r := &Workspace{tree: tree}, &Recipe{}
	pnpm := r.load(&yamlFiles, tree.Source, "pnpm-workspace.yaml")
	patterns := slices.Concat(further, r.texts(at(pnpm, "packages")), r.texts(at(r.load(&jsonFiles, tree.Source, "lerna.json"), "packages")))
	if _, there := tree.Peek("pnpm-workspace.yaml"); there && at(pnpm, "packages") == nil {
		patterns = append(patterns, "**")
	}
	seen := map[string]bool{}
	var add func(dir string)
	add = func(dir string) {
		if seen[dir] {
			return
		}
		seen[dir] = true
		manifest, project := w.peek(r, dir, "package.json"), w.peek(r, dir, "project.json")
		if manifest == nil && project == nil && dir != "." {
			return
		}
		w.Members = append(w.Members, newMember(dir, manifest, project))
		listed := at(manifest, "workspaces")
		if _, isTable := listed.(map[string]any); isTable {
			listed = at(listed, "packages")
		}
		for _, pattern := range r.texts(listed) {
			w.expand(dir, pattern, add)
		}
	}
	add(".")
	for _, pattern := range patterns {
		w.expand(".", pattern, add)
	}
	if w.Unclear == "" {
		w.Unclear = r.Unclear
	}
	return w
}

func (w *Workspace) peek(r *Recipe, dir, name string) any {
	return r.load(&jsonFiles, Source{Read: w.tree.Peek}, path.Join(dir, name))
}

var dependencyLists = []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}

func newMember(dir string, manifest, project any) *Member {
	m := &Member{Dir: dir, needs: map[string]string{}}
	for _, name := range []any{at(manifest, "name"), at(manifest, "nx", "name"), at(project, "name")} {
		if name, ok := name.(string); ok {
			m.Names = append(m.Names, name)
		}
	}
	if m.Names == nil {
		m.Names = []string{path.Base(dir)}
	}
	for _, list := range dependencyLists {
		for name, version := range table(at(manifest, list)) {
			m.needs[name], _ = version.(string)
		}
	}
	return m
}

func table(v any) map[string]any {
	t, _ := v.(map[string]any)
	return t
}

// expand gives found the folders beneath dir that match a pattern.
func (w *Workspace) expand(dir, pattern string, found func(dir string)) {
	if strings.HasPrefix(pattern, "!") {
		return
	}
	first, rest, more := strings.Cut(path.Clean(pattern), "/")
	next := found
	if more {
		next = func(dir string) { w.expand(dir, rest, found) }
	}
	switch {
	case first == "" || first == ".." || strings.Contains(first, "(") || !doublestar.ValidatePattern(first):
		w.Unclear = "is in a workspace whose list of packages is not understood"
		return
	case !strings.ContainsAny(first, "*?[{"):
		next(path.Join(dir, first))
		return
	case first == "**":
		next(dir)
	}
	entries, ok := w.tree.List(dir)
	if !ok {
		w.Unclear = "is in a workspace that cannot be searched"
	}
	for _, e := range entries {
		switch {
		case !e.Dir || e.Name == "node_modules":
		case first != "**":
			if doublestar.MatchUnvalidated(first, e.Name) {
				next(path.Join(dir, e.Name))
			}
		case e.Link:
			next(path.Join(dir, e.Name))
		case e.Name[0] != '.':
			w.expand(path.Join(dir, e.Name), pattern, found)
		}
	}
}

// Declares reports whether a member depends on a package. It gives the first that does.
func (w *Workspace) Declares(name string) (*Member, bool) {
	for _, m := range w.Members {
		if _, ok := m.needs[name]; ok {
			return m, true
		}
	}
	return nil, false
}

// links gives, for each member, the members that it depends on directly.
func (w *Workspace) links() map[*Member][]*Member {
	named := map[string][]*Member{}
	for _, m := range w.Members {
		for _, name := range append([]string{"/" + m.Dir}, m.Names...) {
			named[name] = append(named[name], m)
		}
	}
	links := map[*Member][]*Member{}
	for _, m := range w.Members {
		for _, name := range slices.Sorted(maps.Keys(m.needs)) {
			links[m] = append(links[m], named[name]...)
			// A version may name another package or a folder, as "workspace:core@*" and "link:../core" do.
			if _, other, ok := strings.Cut(m.needs[name], ":"); ok && other != "" {
				links[m] = append(links[m], named[path.Join("/", m.Dir, other)]...)
				links[m] = append(links[m], named[other[:max(0, strings.LastIndexByte(other, '@'))]]...)
			}
		}
	}
	return links
}

// reached gives the members to which links lead from some others, in any number of steps.
func reached(links map[*Member][]*Member, from []*Member) []*Member {
	var all []*Member
	seen := map[*Member]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for _, m := range links[queue[0]] {
			if !seen[m] {
				seen[m], all, queue = true, append(all, m), append(queue, m)
			}
		}
	}
	return all
}

// Scripts reads scripts of package.json, with their pre and post scripts, in each of the members.
func (w *Workspace) Scripts(members []*Member, task string) Recipe {
	r := Recipe{Name: task, Unclear: w.Unclear}
	for _, m := range members {
		r.memberScript(w, m, task)
	}
	return r
}

// memberScript rests on a member's package.json only if that has the script.
func (r *Recipe) memberScript(w *Workspace, m *Member, task string) {
	if len(matching(table(at(w.peek(r, m.Dir, "package.json"), "scripts")), task)) > 0 && r.visit(m.Dir+"\nscript\n"+task) {
		r.packageScript(w.tree.Source, m.Dir, task)
	}
}

// installEvents are the scripts that npm, pnpm, Yarn or Bun run in the project's own packages when they install.
var installEvents = []string{
	"pnpm:devPreinstall", "preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare",
	"predependencies", "dependencies", "postdependencies",
}

// InstallScripts reads what an install runs in every member.
func (w *Workspace) InstallScripts() Recipe {
	r := Recipe{Unclear: w.Unclear}
	for _, m := range w.Members {
		for _, event := range installEvents {
			if at(w.peek(&r, m.Dir, "package.json"), "scripts", event) == nil {
				continue
			}
			for _, text := range r.texts(at(r.load(&jsonFiles, w.tree.Source, path.Join(m.Dir, "package.json")), "scripts", event)) {
				r.Steps = append(r.Steps, Step{Script: text, Dir: m.Dir})
			}
		}
	}
	return r
}
