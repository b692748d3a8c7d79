package recipe

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"chaperone/engine/effect"
)

// Select gives the members that selectors may pick when they are given in the folder from. It reads the
// syntax of pnpm, of which that of npm, Yarn, Bun, Turborepo, Lerna and Nx is nearly a part, and where the
// tools differ it picks more. With no selector, or one that it cannot resolve, it gives every member.
func (w *Workspace) Select(selectors []string, from string) []*Member {
	picked, excluded := map[*Member]bool{}, map[string]bool{}
	for _, selector := range selectors {
		if name, ok := strings.CutPrefix(selector, "!"); ok {
			// Only a full name is sure to leave a member out, and some tools let a later selector bring it back.
			excluded[name] = true
			continue
		}
		clear(excluded)
		members := w.resolve(selector, from)
		if members == nil {
			return w.Members
		}
		for _, m := range members {
			picked[m] = true
		}
	}
	// A list that starts by leaving out may start from every member.
	all := len(selectors) == 0 || strings.HasPrefix(selectors[0], "!")
	return slices.DeleteFunc(slices.Clone(w.Members), func(m *Member) bool {
		return !all && !picked[m] || !slices.ContainsFunc(m.Names, func(name string) bool { return !excluded[name] })
	})
}

// resolve gives the members of one selector, with those that its dots add, or nil.
func (w *Workspace) resolve(selector, from string) []*Member {
	selector, dependents := strings.CutPrefix(selector, "...")
	selector, dependencies := strings.CutSuffix(selector, "...")
	selector, withoutHead := strings.CutPrefix(selector, "^")
	selector, withoutTail := strings.CutSuffix(selector, "^")
	// What changed since a commit is not known, so "[main]" narrows nothing.
	if at := strings.IndexByte(selector, '['); at >= 0 {
		if selector = selector[:at]; !strings.HasSuffix(selector, "}") {
			return nil
		}
	}
	matched := w.matching(selector, from)
	if matched == nil || !dependents && !dependencies {
		return matched
	}
	links, all := w.links(), []*Member{}
	if dependents {
		back := map[*Member][]*Member{}
		for m, needed := range links {
			for _, other := range needed {
				back[other] = append(back[other], m)
			}
		}
		all = reached(back, matched)
	}
	if dependencies {
		all = append(all, reached(links, append(all, matched...))...)
	}
	if !withoutHead && !withoutTail || dependents && dependencies {
		all = append(all, matched...)
	}
	return all
}

// matching gives the members that have a name, with or without its scope, or that lie at or beneath a path.
func (w *Workspace) matching(pattern, from string) []*Member {
	if pattern == "//" {
		return w.Members[:1]
	}
	if inner, ok := strings.CutPrefix(pattern, "{"); ok && strings.HasSuffix(inner, "}") && !strings.Contains(inner, ",") {
		pattern = "./" + strings.TrimSuffix(inner, "}")
	}
	if pattern == "" || strings.ContainsAny(pattern, "(:\\\x00") || !doublestar.ValidatePattern(pattern) {
		return nil
	}
	// In a name, * also stands for the slash of a scope.
	flat := strings.NewReplacer("/", ":", "**", "*")
	var members []*Member
	for _, m := range w.Members {
		named := slices.ContainsFunc(m.Names, func(name string) bool {
			return doublestar.MatchUnvalidated(flat.Replace(pattern), flat.Replace(name)) || doublestar.MatchUnvalidated(pattern, path.Base(name))
		})
		if named || liesIn(m.Dir, path.Join(from, pattern)) || pattern[0] != '.' && liesIn(m.Dir, path.Clean(pattern)) {
			members = append(members, m)
		}
	}
	return members
}

func liesIn(dir, pattern string) bool {
	return pattern == "." || effect.Within(dir, pattern) || doublestar.MatchUnvalidated(pattern+"/**", dir)
}
