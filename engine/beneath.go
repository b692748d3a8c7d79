package engine

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"chaperone/engine/effect"
)

// reaches reports whether a deep access of dir gets to target, which lies
// beneath it. A target that is a folder may hold files of any name.
func (j *judge) reaches(a effect.Access, dir, target string, folder bool) bool {
	rel, beneath := effect.Below(target, dir)
	if !a.Deep || !beneath {
		return false
	}
	filter := a.Filter
	if filter == nil || rel == "" {
		return true
	}
	if filter.SkipHidden && (rel[0] == '.' || strings.Contains(rel, "/.")) {
		return false
	}
	for _, pattern := range filter.Exclude {
		for p := rel; p != "."; p = path.Dir(p) {
			if matched, _ := matchBelow(pattern, p); matched {
				return false
			}
		}
	}
	included := folder || len(filter.Include) == 0
	for _, pattern := range filter.Include {
		// Including errs towards yes, as excluding errs towards no.
		matched, err := matchBelow(strings.ToLower(pattern), strings.ToLower(rel))
		if !matched && strings.Contains(pattern, "/") {
			matched, _ = doublestar.Match("**/"+strings.TrimLeft(pattern, "./"), strings.TrimPrefix(target, "/"))
		}
		included = included || matched || err != nil
	}
	return included && (!filter.SkipIgnored || !j.facts.Ignored(target) || j.facts.Ignored(dir))
}

func matchBelow(pattern, rel string) (bool, error) {
	if !strings.Contains(pattern, "/") {
		rel = path.Base(rel)
	}
	return doublestar.Match(strings.TrimPrefix(pattern, "./"), rel)
}

// secretsBeneath returns the secrets that a deep access touches, and false if
// the folder was too large to tell.
func (j *judge) secretsBeneath(a effect.Access, dir string) (found []string, complete bool) {
	if isCredentialFolder(strings.ToLower(dir)) {
		return []string{dir}, true
	}
	if !j.facts.Stat(dir).Dir {
		return nil, true
	}
	// Above the home folder, the well-known stores settle it without a long search.
	if home := j.facts.Resolve(j.policy.machine.Home); effect.Within(home, dir) {
		for _, name := range [...]string{".ssh", ".gnupg", ".aws", ".kube", ".config/gh"} {
			if store := path.Join(home, name); j.facts.Stat(store).Dir && j.reaches(a, dir, store, false) {
				return []string{store}, true
			}
		}
	}
	candidates, complete := j.facts.Find(dir, j.finderFor(dir))
	for _, file := range candidates {
		if len(found) == maxNamed {
			break
		}
		if j.reaches(a, dir, file, false) && (j.isSecret(file, a.Op) || !a.Op.Writes() && j.isSecret(j.facts.Resolve(file), a.Op)) {
			found = append(found, file)
		}
	}
	return found, complete
}

// maxNamed is how many secrets a denial names.
const maxNamed = 5
