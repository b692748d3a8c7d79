package programs

import (
	"cmp"
	"path"
	"slices"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// trustedFile is a file on whose content a part's verdict rests.
type trustedFile struct {
	part       *shell.Part
	path, what string
	// names, if any, are the files that count in the folder at path.
	names []string
	// modules, if set, are the names that count at any depth in the project.
	modules *catalog.Patterns
}

// trust makes the current part a command if the agent wrote the file, or one beneath
// the folder, in this thread or anywhere in this line. It reports false if that is known already.
func (l *line) trust(p, what string) bool {
	if origin := l.origin(p); origin != effect.Untouched {
		l.Part.Doubt(authorship(origin, p, what))
		return false
	}
	l.trusted = append(l.trusted, trustedFile{part: l.Part, path: p, what: what})
	return true
}

// checkTrusted covers the writes that come later in the text but may run earlier, as in a loop or a pipe.
func (l *line) checkTrusted() {
	searched := map[*catalog.Patterns]string{}
	for _, t := range l.trusted {
		if t.modules != nil {
			if _, done := searched[t.modules]; !done {
				searched[t.modules] = l.writtenModule(l.Env.Roots, t.modules)
			}
			if why := searched[t.modules]; why != "" {
				t.part.Doubt(why)
			}
		}
		if t.modules != nil || !l.HasWritten() {
			continue
		}
		names := t.names
		if names == nil {
			names = []string{"."}
		}
		for _, name := range names {
			p := path.Join(t.path, name)
			if origin := l.OriginInLine(p); origin != effect.Untouched {
				t.part.Doubt(authorship(origin, p, t.what))
			}
		}
	}
}

func authorship(origin effect.Origin, p, what string) string {
	verb := "wrote or changed"
	if origin == effect.Downloaded {
		verb = "downloaded"
	}
	return "The agent " + verb + " " + what + " " + shell.Brief(path.Base(p)) + " in this thread."
}

// trustUpwards trusts a tool's file in the working folder and in those above it in the project.
func (c *call) trustUpwards(name string) {
	for dir := c.st.Dir; c.trust(dir+"/"+name, "the build file") && !slices.Contains(c.Env.Roots, dir) && dir != path.Dir(dir); {
		if dir = path.Dir(dir); !c.InProject(dir) {
			return
		}
	}
}

// origin says whether the agent wrote the file, or one beneath the folder, in this thread or this line.
func (l *line) origin(p string) effect.Origin { return cmp.Or(l.Facts.Origin(p), l.OriginInLine(p)) }

// trustModules trusts every build file of these names in the project, as a build may take in any module.
func (l *line) trustModules(names *catalog.Patterns) {
	if names != nil {
		l.trusted = append(l.trusted, trustedFile{part: l.Part, modules: names})
	}
}

// writtenModule looks among the paths, and beneath them, for a build file that the agent wrote, and
// says so in a sentence. It enters only the folders that were written to, and none that a build fills.
func (l *line) writtenModule(paths []string, names *catalog.Patterns) string {
	for _, p := range paths {
		origin := l.origin(p)
		if origin == effect.Untouched || l.isGenerated(p) {
			continue
		}
		if names.Has(path.Base(p)) && !slices.Contains(l.Env.Roots, p) {
			return authorship(origin, p, "the build file")
		}
		if !l.IsFolder(p) || l.Facts.Stat(p).Link && !slices.Contains(l.Env.Roots, p) {
			continue
		}
		entries, ok := l.Listing(p)
		if !ok {
			return "The agent wrote in " + shell.Brief(path.Base(p)) + ", which cannot be searched for build files."
		}
		var beneath []string
		for _, e := range entries {
			if e.Dir || names.Has(e.Name) {
				beneath = append(beneath, p+"/"+e.Name)
			}
		}
		if why := l.writtenModule(beneath, names); why != "" {
			return why
		}
	}
	return ""
}

func (l *line) isGenerated(dir string) bool {
	output := effect.OutputOf(path.Base(dir))
	return !slices.Contains(l.Env.Roots, dir) &&
		(output == effect.SureOutput || output == effect.MaybeOutput && l.Facts.Ignored(dir) || l.Exists(dir+"/CMakeCache.txt"))
}
