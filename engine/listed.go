package engine

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"chaperone/engine/effect"
)

// listedSecret is an entry of secrets or private_files. As in .gitignore, a
// relative pattern matches at any depth, and a folder covers its content.
type listedSecret struct {
	pattern string
	// from is the folder of the project file that lists it, or empty for the user's own.
	from string
	// private marks Zed's private_files, which Zed's own search leaves out.
	private bool
}

// listSecrets adds entries to a list, each in every sense that it plainly has.
func (p *Policy) listSecrets(list []listedSecret, entries []string, like listedSecret) []listedSecret {
	list = slices.Clip(list)
	for _, entry := range entries {
		// A list may be shared with someone who works on Windows.
		for _, like.pattern = range slices.Compact(p.cleanAll([]string{entry, strings.ReplaceAll(entry, `\`, "/")})) {
			list = append(list, like)
			if !like.private && isExtension(like.pattern) {
				like.pattern = "*" + like.pattern
				list = append(list, like)
			}
		}
	}
	return list
}

// isExtension tells ".pdf" and ".tar.gz" from the well-known names ".env" and ".aws".
func isExtension(entry string) bool {
	entry = fold(entry)
	return len(entry) > 1 && entry[0] == '.' && entry[1] != '.' && !strings.ContainsAny(entry, `/*?[{`) &&
		secretNames[entry] == notSecret && credentialStores[entry] == nil && entry != ".ssh"
}

// secretGlobs holds the listed secrets of one workspace, in lower case. It is a string because
// searches are cached by it. Each line is a folder, a tab and a pattern that counts from that folder:
// from there alone if it begins with a slash, else at any depth. No folder means each project's own.
type secretGlobs string

// placeSecrets settles what the entries mean in this workspace.
func (j *judge) placeSecrets() secretGlobs {
	var lines strings.Builder
	add := func(dir, pattern string) { lines.WriteString(fold(dir) + "\t" + fold(pattern) + "\n") }
	// A listed path may itself lead through a symlink.
	addPath := func(dir, pattern string) {
		add(dir, "/"+pattern)
		literal, rest := cutAtGlob(pattern)
		if place := path.Join(dir, literal); j.facts.Resolve(place) != place {
			add(j.facts.Resolve(place), "/"+rest)
		}
	}
	for _, entry := range j.policy.secrets {
		pattern := entry.pattern
		switch first, _, nested := strings.Cut(pattern, "/"); {
		case effect.IsAbs(pattern):
			addPath(first+"/", strings.TrimPrefix(pattern[len(first):], "/"))
		case first == "..":
			for _, dir := range j.homesOf(entry) {
				rest := pattern + "/"
				for ; strings.HasPrefix(rest, "../"); rest = rest[len("../"):] {
					dir = path.Dir(dir)
				}
				addPath(dir, strings.TrimSuffix(rest, "/"))
			}
			continue
		case nested && !strings.ContainsAny(first, "*?[{"):
			// It may begin with the name of the root, or of a folder above it.
			add("/", pattern)
		}
		// "/config/keys" may also be meant from the project's root, as in .gitignore.
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "/"), "**/")
		if add("", pattern); entry.from != "" {
			add(j.facts.Resolve(entry.from), pattern)
		}
	}
	return secretGlobs(lines.String())
}

// cutAtGlob parts a pattern before its first name that has a wildcard.
func cutAtGlob(pattern string) (literal, rest string) {
	at := strings.IndexAny(pattern, "*?[{")
	if at < 0 {
		return pattern, ""
	}
	cut := strings.LastIndexByte(pattern[:at], '/') + 1
	return pattern[:cut], pattern[cut:]
}

// homesOf gives the folders from which an entry such as "../private" counts.
func (j *judge) homesOf(entry listedSecret) []string {
	dirs := []string{entry.from}
	if entry.from == "" {
		dirs = nil
		for _, r := range j.roots {
			dirs = append(dirs, r.given, r.real)
		}
	}
	for _, dir := range dirs {
		if repo := j.repo(dir); repo.Main != "" {
			dirs = append(dirs, moved(j.facts.Resolve(dir), repo.Root, repo.Main))
		}
	}
	return slices.Compact(dirs)
}

// moved gives the path that p would have if the folder from were at to.
func moved(p, from, to string) string {
	if rel, inside := effect.Below(p, from); inside {
		return path.Join(to, rel)
	}
	return p
}

// match takes a lower-case path and the root of its project.
func (g secretGlobs) match(p, root string) bool {
	for line := range strings.Lines(string(g)) {
		dir, pattern, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		rel, inside := effect.Below(p, dir)
		if dir == "" {
			rel, inside = effect.Below(p, root)
		}
		pattern, anchored := strings.CutPrefix(pattern, "/")
		switch {
		case anchored:
			if inside && (pattern == "" || coveredByGlob(pattern, rel)) {
				return true
			}
			continue
		case !inside && dir != "" && dir != "/":
			continue
		case !inside:
			rel = strings.TrimPrefix(p, "/")
		}
		if coveredAtAnyDepth(pattern, rel) {
			return true
		}
	}
	return false
}

func coveredAtAnyDepth(pattern, rel string) bool {
	// Most paths lack the pattern's plain end, which is quick to see.
	if end := pattern[strings.LastIndexAny(pattern, `*?[]{}\/`)+1:]; !strings.Contains(rel, end) {
		return false
	}
	for ; rel != ""; _, rel, _ = strings.Cut(rel, "/") {
		if coveredByGlob(pattern, rel) {
			return true
		}
	}
	return false
}

// coveredByGlob reports whether a pattern names the path or a folder above it,
// as a glob or letter for letter.
func coveredByGlob(pattern, p string) bool {
	if effect.Within(p, pattern) {
		return true
	}
	if !strings.ContainsAny(pattern, "*?[{") {
		return false
	}
	for ; p != "" && p != "." && p != "/"; p = path.Dir(p) {
		if matched, _ := doublestar.Match(pattern, p); matched {
			return true
		}
	}
	return false
}
