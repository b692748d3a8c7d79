package engine

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// root is a workspace root, as given and with its symlinks followed.
type root struct{ given, real string }

// openWorkspace finds the roots, and settles which facts and listed secrets hold for them.
func (j *judge) openWorkspace() error {
	remote := j.action.Remote
	for _, dir := range j.action.Workspace {
		given := j.policy.clean(dir)
		if !effect.IsAbs(given) {
			return fmt.Errorf("its workspace root %q is not an absolute path", dir)
		}
		j.roots = append(j.roots, root{given, j.facts.Resolve(given)})
		remote = remote || !j.action.Sample && j.facts.Lacks(given)
	}
	if remote {
		facts := unseen{local: j.facts}
		for i, r := range j.roots {
			j.roots[i].real, facts.roots = r.given, append(facts.roots, r.given)
		}
		j.facts = facts
	}
	if len(j.policy.secrets) > 0 {
		placed := *j.policy
		placed.placedSecrets = j.placeSecrets()
		j.policy = &placed
	}
	return nil
}

func joinPath(dir, name string) string {
	if effect.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// locate returns every path that a tool's argument may stand for, the likeliest
// first. Zed takes an absolute path, one that begins with a root's name, and one
// that exists in some root; where those differ, all of them are judged.
func (j *judge) locate(name string) []string {
	name = j.policy.spell(name)
	var spelled []string
	if effect.IsAbs(name) {
		spelled = append(spelled, name)
	} else {
		first, rest, _ := strings.Cut(strings.TrimPrefix(name, "./"), "/")
		for _, r := range j.roots {
			if path.Base(r.given) == first {
				spelled = append(spelled, r.given+"/"+rest)
			}
		}
		for _, r := range j.roots {
			if name != "" && j.facts.Stat(path.Join(r.given, name)).Exists {
				spelled = append(spelled, r.given+"/"+name)
			}
		}
	}
	switch {
	case len(spelled) > 0:
	case len(j.roots) > 0:
		spelled = append(spelled, j.roots[0].given+"/"+name)
	default:
		spelled = append(spelled, "/"+name)
	}
	var places []string
	for _, place := range spelled {
		places = append(places, path.Clean(place))
		if strings.Contains(place, "..") {
			places = append(places, j.facts.Resolve(place))
		}
	}
	return slices.Compact(places)
}

func (j *judge) accesses(op effect.Op, name string) []effect.Access {
	var all []effect.Access
	for _, place := range j.locate(name) {
		all = append(all, effect.Access{Op: op, Path: place, Written: name, Deep: op == effect.OpDelete})
	}
	return all
}

// realPath follows the symlinks of an access. Deleting or renaming acts on a
// link itself, unless a trailing slash reaches through it.
func (j *judge) realPath(a effect.Access) string {
	onLink := a.Op == effect.OpDelete || a.Op == effect.OpMove
	if onLink && !strings.HasSuffix(a.Written, "/") && !strings.HasSuffix(a.Written, "/.") && j.facts.Stat(a.Path).Link {
		return path.Join(j.facts.Resolve(path.Dir(a.Path)), path.Base(a.Path))
	}
	return j.facts.Resolve(a.Path)
}

// rootOf returns the innermost root around a path, and the path relative to it.
func (j *judge) rootOf(p string) (dir, rel string, ok bool) {
	for _, r := range j.roots {
		for _, candidate := range [...]string{r.real, r.given} {
			if below, inside := effect.Below(p, candidate); inside && len(candidate) > len(dir) {
				dir, rel, ok = candidate, below, true
			}
		}
	}
	return dir, rel, ok
}

func (j *judge) inProject(p string) bool {
	_, _, ok := j.rootOf(p)
	return ok
}

// inScratch reports whether a path lies in a temp folder and neither is nor
// holds anything lasting: a home or a project can lie in one too.
func (j *judge) inScratch(p string) bool {
	home := j.facts.Resolve(j.policy.machine.Home)
	return slices.ContainsFunc(j.policy.machine.Temp, func(temp string) bool {
		temp = j.facts.Resolve(temp)
		if rel, inside := effect.Below(p, temp); !inside || rel == "" {
			return false
		}
		if effect.Within(home, p) || effect.Within(p, home) && !effect.Within(temp, home) {
			return false
		}
		return !slices.ContainsFunc(j.roots, func(r root) bool { return effect.Within(r.real, p) })
	})
}

// show names a path for a person: relative to its project or the home folder where it can be.
func (j *judge) show(p string) string {
	if dir, rel, ok := j.rootOf(p); ok {
		if rel == "" {
			return path.Base(dir)
		}
		return rel
	}
	if rel, ok := effect.Below(p, j.policy.machine.Home); ok {
		return path.Join("~", rel)
	}
	return p
}

func (j *judge) repo(dir string) effect.Repo {
	if j.lastRepoDir != dir {
		j.lastRepoDir, j.lastRepo = dir, j.facts.Repo(dir)
	}
	return j.lastRepo
}
