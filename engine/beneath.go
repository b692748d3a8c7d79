package engine

import (
	"path"
	"slices"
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
	for p := rel; p != "."; p = path.Dir(p) {
		if excludes(filter, p) {
			return false
		}
	}
	switch {
	case !folder && !includes(filter, rel, target), filter.SkipLinks && !folder && j.facts.Stat(target).Link:
		return false
	case (filter.SkipIgnored || filter.SkipCommitted) && j.facts.Ignored(target):
		// A program that is given an ignored folder searches it. A repository in one has rules of its own.
		return !filter.SkipIgnored || j.facts.Ignored(dir) && j.repo(dir).Root != dir
	}
	return !filter.SkipCommitted || !j.facts.Recoverable(target) || j.credentialIn(target, effect.OpRead) != effect.NoCredential
}

// excludes reports whether a filter leaves out a file or folder by its own name or path.
func excludes(filter *effect.Filter, rel string) bool {
	return filter.SkipHidden && path.Base(rel)[0] == '.' || slices.ContainsFunc(filter.Exclude, func(pattern string) bool {
		matched, _ := matchBelow(pattern, rel)
		return matched
	})
}

func includes(filter *effect.Filter, rel, target string) bool {
	included := len(filter.Include) == 0
	for _, pattern := range filter.Include {
		// Including errs towards yes, as excluding errs towards no.
		matched, err := matchBelow(strings.ToLower(pattern), strings.ToLower(rel))
		if !matched && strings.Contains(pattern, "/") {
			matched, _ = doublestar.Match("**/"+strings.TrimLeft(pattern, "./"), strings.TrimPrefix(target, "/"))
		}
		included = included || matched || err != nil
	}
	return included
}

// search is the search of dir for what m matches, which goes no further than a deep access does.
func search(a effect.Access, dir string, m effect.Matcher) effect.Search {
	filter := a.Filter
	if filter == nil {
		return effect.Search{Matcher: m}
	}
	return effect.Search{Matcher: m, SkipIgnored: filter.SkipIgnored, Skip: func(p string, folder bool) bool {
		rel, _ := effect.Below(p, dir)
		if !folder {
			return excludes(filter, rel) || !includes(filter, rel, p)
		}
		return excludes(filter, rel) || slices.ContainsFunc(filter.Exclude, func(pattern string) bool {
			name, allOfIt := strings.CutSuffix(pattern, "/**/*")
			return allOfIt && doublestar.MatchUnvalidated(name, rel)
		})
	}}
}

// picksFrom reports whether a deep access of dir, if it takes files by name, takes any in the folder beneath it.
func (j *judge) picksFrom(a effect.Access, dir, folder string) bool {
	if a.Filter == nil || len(a.Filter.Include) == 0 {
		return true
	}
	files, complete := j.facts.Find(folder, anyFile{})
	return !complete || len(files) == 0 || slices.ContainsFunc(files, func(file string) bool { return j.reaches(a, dir, file, false) })
}

type anyFile struct{}

// Match implements [effect.Matcher].
func (anyFile) Match(string) bool { return true }

func matchBelow(pattern, rel string) (bool, error) {
	if !strings.Contains(pattern, "/") {
		rel = path.Base(rel)
	}
	return doublestar.Match(strings.TrimPrefix(pattern, "./"), rel)
}

// contents is what a deep access finds beneath a folder.
type contents struct {
	// secrets are those that it touches, and suspects those that may be one or hold a password.
	secrets, suspects []string
	// vast is true if the folder was too large to tell.
	vast bool
}

func (j *judge) lookBeneath(a effect.Access, dir string) contents {
	// Renaming a folder moves all that is in it, whatever the part says of depth.
	if a.Deep = a.Deep || a.Op == effect.OpMove; !a.Deep {
		return contents{}
	}
	if isCredentialFolder(strings.ToLower(dir)) {
		return contents{secrets: []string{dir}}
	}
	if !j.facts.Stat(dir).Dir {
		return contents{}
	}
	// Above the home folder, the well-known stores settle it without a long search.
	if home := j.facts.Resolve(j.policy.machine.Home); effect.Within(home, dir) {
		for _, name := range [...]string{".ssh", ".gnupg", ".aws", ".kube", ".config/gh"} {
			if store := path.Join(home, name); j.facts.Stat(store).Dir && j.reaches(a, dir, store, false) {
				return contents{secrets: []string{store}}
			}
		}
	}
	suspects, complete := j.suspectsBeneath(a, dir)
	found := contents{suspects: suspects, vast: !complete}
	for _, file := range suspects {
		if len(found.secrets) == maxNamed {
			break
		}
		if !j.reaches(a, dir, file, false) || a.Op.Writes() && j.facts.Stat(file).Link && j.finderFor(file).secrecy(file) == notSecret {
			continue // Deleting or moving a link leaves its target alone.
		}
		if j.isSecret(file, a.Op) || !a.Op.Writes() && j.isSecret(j.facts.Resolve(file), a.Op) {
			found.secrets = append(found.secrets, file)
		} else if j.credentialIn(file, a.Op) == effect.Unread {
			found.vast = true
		}
	}
	return found
}

// suspectsBeneath gives the files that may be a secret or hold a password, and false if the search was cut short.
func (j *judge) suspectsBeneath(a effect.Access, dir string) ([]string, bool) {
	suspicious := search(a, dir, j.finderFor(dir))
	suspicious.Credentials = true
	suspects, complete := j.facts.Find(dir, suspicious)
	if j.policy.placedSecrets != "" {
		// A listed path counts from each work copy's own root too.
		for _, workCopy := range j.copiesBeneath(dir) {
			if j.reaches(a, dir, workCopy.Root, true) {
				listed, all := j.facts.Find(workCopy.Root, search(a, dir, j.finderFor(workCopy.Root)))
				suspects, complete = append(suspects, listed...), complete && all
			}
		}
		slices.Sort(suspects)
		suspects = slices.Compact(suspects)
	}
	return suspects, complete
}

// copiesBeneath gives the work copies of the project's repositories that lie below dir.
func (j *judge) copiesBeneath(dir string) []effect.Repo {
	var copies []effect.Repo
	for _, r := range j.roots {
		repo := j.repo(r.real)
		if repo.Root == "" {
			continue
		}
		list := path.Dir(repo.Config) + "/worktrees"
		entries, _ := j.facts.List(list)
		for _, entry := range entries {
			own := path.Join(list, entry.Name)
			link, _ := j.facts.ReadFile(own + "/gitdir")
			if link = strings.TrimSpace(link); !effect.IsAbs(link) {
				link = path.Join(own, link)
			}
			if root := j.facts.Resolve(path.Dir(link)); root != dir && effect.Within(root, dir) && j.repo(root).Main != "" {
				copies = append(copies, j.repo(root))
			}
		}
	}
	return copies
}

// maxNamed is how many secrets a denial names.
const maxNamed = 5
