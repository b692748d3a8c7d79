package programs

import (
	"path"
	"slices"

	"chaperone/engine/effect"
	"chaperone/engine/shell"
)

// trustedFile is a file on whose content a part's verdict rests.
type trustedFile struct {
	part       *shell.Part
	path, what string
	// names, if any, are the files that count in the folder at path.
	names []string
}

// trust makes the current part a command if the agent wrote the file, or one beneath
// the folder, in this thread or anywhere in this line. It reports false if that is known already.
func (l *line) trust(p, what string) bool {
	origin := l.Facts.Origin(p)
	if origin == effect.Untouched {
		origin = l.OriginInLine(p)
	}
	if origin != effect.Untouched {
		l.Part.Doubt(authorship(origin, p, what))
		return false
	}
	l.trusted = append(l.trusted, trustedFile{part: l.Part, path: p, what: what})
	return true
}

// checkTrusted covers the writes that come later in the text but may run earlier, as in a loop or a pipe.
func (l *line) checkTrusted() {
	if !l.HasWritten() {
		return
	}
	for _, t := range l.trusted {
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
