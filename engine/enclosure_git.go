package engine

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// gitSettings are the entries of a .git folder that can make git run a program.
var gitSettings = []string{"hooks", "config", "config.worktree", "commondir", "info/attributes", "modules", "worktrees"}

var (
	hooksPath    = regexp.MustCompile(`(?im)^\s*hookspath\s*=\s*"?([^"#;\r\n]+)`)
	signsCommits = regexp.MustCompile(`(?im)^\s*gpgsign\s*(=\s*(true|yes|on|1)\s*)?$`)
)

// encloseRepo adds the git repository around a root, which a work copy shares with its hidden checkout.
func (j *judge) encloseRepo(e *effect.Enclosure, root string) {
	repo := j.repo(root)
	if repo.Config == "" {
		return
	}
	store := path.Dir(repo.Config)
	e.ReadOnly = append(e.ReadOnly, j.hookFolders(repo)...)
	if e.Level == effect.Tight || j.hidesTracked() {
		e.ReadOnly = append(e.ReadOnly, store)
	} else {
		e.ReadOnly = slices.DeleteFunc(e.ReadOnly, func(p string) bool { return p == store })
		e.Writable = append(e.Writable, store)
		for _, name := range gitSettings {
			e.ReadOnly = append(e.ReadOnly, path.Join(store, name))
		}
		if state := j.workCopyState(repo); state != "" {
			e.Writable = append(e.Writable, state)
			e.ReadOnly = append(e.ReadOnly, state+"/commondir", state+"/gitdir", state+"/config.worktree", state+"/modules")
		}
	}
	// A package of a monorepo builds into folders above it.
	for dir := root; e.Level == effect.Loose && dir != repo.Root && effect.Within(dir, repo.Root); {
		dir = path.Dir(dir)
		for _, name := range [...]string{"node_modules", "target", ".gradle", ".turbo", ".nx"} {
			if j.facts.Stat(path.Join(dir, name)).Dir {
				e.Writable = append(e.Writable, path.Join(dir, name))
			}
		}
	}
}

// hookFolders gives each folder from which a repository's own settings may have git take its hooks.
func (j *judge) hookFolders(repo effect.Repo) []string {
	folders := []string{path.Dir(repo.Config) + "/hooks"}
	settings, _ := j.facts.ReadFile(repo.Config)
	for _, m := range hooksPath.FindAllStringSubmatch(settings, -1) {
		folders = append(folders, joinPath(repo.Root, j.policy.spell(strings.TrimSpace(m[1]))))
	}
	return folders
}

// workCopyState gives the folder in the shared repository that holds a linked worktree's index and head, or "".
func (j *judge) workCopyState(repo effect.Repo) string {
	if repo.Config == "" {
		return ""
	}
	link, _ := j.facts.ReadFile(repo.Root + "/.git")
	if dir, ok := strings.CutPrefix(strings.TrimSpace(link), "gitdir: "); ok {
		if dir = j.facts.Resolve(joinPath(repo.Root, dir)); path.Dir(dir) == j.facts.Resolve(path.Dir(repo.Config)+"/worktrees") {
			return dir
		}
	}
	return ""
}

// gitWorksInside reports whether git does the same for a part when it is loosely contained. It does
// not where it would miss a tracked file, a signing key or a hook, or find a nested repository read-only.
func (j *judge) gitWorksInside(part *effect.Part) bool {
	if part.Traits.Signs || j.hidesTracked() {
		return false
	}
	return !slices.ContainsFunc(part.Files, func(a effect.Access) bool {
		if a.Op != effect.OpWork || a.Path == "" {
			return false
		}
		repo := j.repo(a.Path)
		// Where there is no repository yet, none could be made.
		return repo.Root == "" || !slices.ContainsFunc(j.roots, func(r root) bool { return j.repo(r.real).Root == repo.Root }) ||
			part.Traits.Known && (j.signs(repo) || j.hidesHook(repo))
	})
}

// agentMayLetHooksOut reports whether what keeps a commit from being contained could be the agent's doing, not the way that
// the user has set git up: a signature that only the command asks for, or a secret that is neither committed nor ignored.
func (j *judge) agentMayLetHooksOut(part *effect.Part) bool {
	secrets, _ := j.secrets()
	return part.Traits.Signs && !slices.ContainsFunc(j.roots, func(r root) bool { return j.signs(j.repo(r.real)) }) ||
		slices.ContainsFunc(secrets, func(s Secret) bool {
			return j.hiddenFromGit(s) && (j.facts.Origin(s.Path) != effect.Untouched || !j.facts.Recoverable(s.Path))
		})
}

func (j *judge) signs(repo effect.Repo) bool {
	home := j.policy.machine.Home
	return slices.ContainsFunc([]string{repo.Config, home + "/.gitconfig", home + "/.config/git/config"}, func(file string) bool {
		text, _ := j.facts.ReadFile(file)
		return signsCommits.MatchString(text)
	})
}

// hidesHook reports whether a work copy takes a hook from its hidden checkout. Git would skip it without a word.
func (j *judge) hidesHook(repo effect.Repo) bool {
	return repo.Main != "" && slices.ContainsFunc(j.hookFolders(repo), func(folder string) bool {
		hooks, _ := j.facts.List(folder)
		return slices.ContainsFunc(hooks, func(hook effect.Entry) bool {
			file := j.facts.Resolve(path.Join(folder, hook.Name))
			return effect.Within(file, repo.Main) && !effect.Within(file, path.Dir(repo.Config)) && !effect.Within(file, repo.Root)
		})
	})
}
