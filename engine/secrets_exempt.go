package engine

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// This file covers what has a secret's name and is none.

// StaysSecret says why a file cannot be marked as not secret, or gives "". The path has forward slashes.
func (m Machine) StaysSecret(file string) string {
	folded := fold(file)
	switch {
	case slices.ContainsFunc(m.OwnState, func(own string) bool { return effect.Within(folded, fold(own)) }):
		return "is Chaperone's own state"
	case inCredentialStore(folded) || isSystemSecret(folded) || path.Dir(folded) == fold(m.Home) && secrecyOf(folded) != notSecret:
		return "is where a tool or the system keeps credentials"
	}
	return ""
}

// StaysSecret is [Machine.StaysSecret] for a path and for where it leads.
func (p *Policy) StaysSecret(file string, facts effect.Facts) string {
	resolved := p.machine
	resolved.Home = facts.Resolve(resolved.Home)
	return cmp.Or(p.machine.StaysSecret(file), resolved.StaysSecret(facts.Resolve(file)))
}

// MarksNotSecret reports whether the user has marked a file so.
func (p *Policy) MarksNotSecret(file string, facts effect.Facts) bool {
	return (&judge{policy: p, facts: facts}).markedNotSecret(file)
}

// markedNotSecret holds in the work copies of the file's repository too. It does not hold for the target of a marked link.
func (j *judge) markedNotSecret(p string) bool {
	inResolvedFolder := func(file string) string { return path.Join(j.facts.Resolve(path.Dir(file)), path.Base(file)) }
	for _, entry := range j.policy.sources.Config.NotSecrets {
		marked := j.policy.clean(strings.TrimSpace(entry))
		if !effect.IsAbs(marked) || fold(path.Base(marked)) != fold(path.Base(p)) {
			continue
		}
		file, inMain := inResolvedFolder(p), ""
		if repo := j.repo(path.Dir(file)); repo.Main != "" {
			inMain = moved(file, repo.Root, repo.Main)
		}
		if place := inResolvedFolder(marked); (isSamePath(place, file) || isSamePath(place, inMain)) &&
			j.policy.StaysSecret(marked, j.facts) == "" && j.policy.StaysSecret(file, j.facts) == "" && !j.facts.Stat(file).Dir {
			return true
		}
	}
	return false
}

func isSamePath(a, b string) bool { return withinAnyForm(a, b) && withinAnyForm(b, a) }

// startsFromExample reports whether a part's access number i makes a new .env file in the project as a copy of an
// example. That shows nothing and loses nothing. The example is judged by itself, like any file that is read.
func (j *judge) startsFromExample(part *effect.Part, i int) bool {
	to := part.Files[i]
	if i == 0 || to.Op != effect.OpReplace || to.Download || !isEnvName(fold(path.Base(to.Path))) {
		return false
	}
	from := part.Files[i-1]
	if from.Op != effect.OpRead || !effect.IsExample(fold(path.Base(from.Path))) || !j.facts.Stat(from.Path).Exists || j.facts.Stat(from.Path).Dir {
		return false
	}
	there, resolved := j.facts.Stat(to.Path), j.facts.Resolve(to.Path)
	return !there.Exists && !there.Link && !there.Unseen && j.inProject(resolved) && j.policy.machine.StaysSecret(resolved) == "" &&
		!j.finderFor(to.Path).lists(fold(to.Path)) && !j.finderFor(resolved).lists(fold(resolved))
}
