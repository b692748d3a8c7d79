package shell

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

// maxPath is longer than any system lets a path be.
const maxPath = 4096

func hasDrive(p string) bool {
	return len(p) >= 2 && p[1] == ':' && consistsOf(p[:1], "") && (len(p) == 2 || p[2] == '/')
}

// rooted joins a path to the working folder without cleaning it. It is empty if that cannot be done.
func (a *analyzer) rooted(p, dir string) string {
	if hasDrive(a.env.Dir) {
		// A POSIX shell on Windows takes C:\x, C:/x and /c/x alike.
		p = strings.ReplaceAll(p, `\`, "/")
		if len(p) >= 2 && p[0] == '/' && (len(p) == 2 || p[2] == '/') {
			p = p[1:2] + ":" + p[2:]
		}
		if hasDrive(p) {
			return strings.ToUpper(p[:1]) + p[1:]
		}
	}
	switch {
	case len(p) > maxPath || len(dir) > maxPath || strings.Contains(p, gap):
		return ""
	case strings.HasPrefix(p, "/"):
		return p
	case dir == "":
		return ""
	}
	return dir + "/" + p
}

// absolute gives the clean path that a program reaches by p, or "" if that is unknown.
func (a *analyzer) absolute(p, dir string) string {
	if p == "." && len(dir) <= maxPath && !ownProcess(dir) {
		return dir
	}
	if p = a.rooted(p, dir); p == "" {
		return ""
	}
	at := strings.LastIndex(p, "/../")
	if strings.HasSuffix(p, "/..") {
		at = len(p) - len("/..")
	}
	if at >= 0 {
		// The system takes ".." after the link before it.
		head := p[:at+len("/..")]
		if a.throughNewLink(head) || ownProcess(head) {
			return ""
		}
		p = a.facts.Resolve(head) + p[len(head):]
	}
	if p = path.Clean(p); ownProcess(p) {
		return ""
	}
	return p
}

// ownProcess reports whether a path leads through a link whose target depends on the process that follows it.
func ownProcess(p string) bool {
	if !strings.Contains(p, "/proc/") && !strings.Contains(p, "/dev/fd/") {
		return false
	}
	for _, link := range []string{"/cwd/", "/root/", "/fd/", "/map_files/"} {
		if strings.Contains(p+"/", link) && (strings.HasPrefix(path.Clean(p), "/proc/") || strings.HasPrefix(p, "/proc/") || strings.HasPrefix(p, "/dev/fd/")) {
			return true
		}
	}
	return false
}

func (a *analyzer) inAny(p string, folders []string) bool {
	if p == "" {
		return false
	}
	if len(a.disk.links) == 0 && slices.Contains(folders, p) {
		return true
	}
	p = a.facts.Resolve(a.behindNewLinks(p))
	for _, folder := range folders {
		if effect.Within(p, folder) || effect.Within(p, a.facts.Resolve(folder)) {
			return true
		}
	}
	return false
}

func (a *analyzer) inProject(p string) bool { return a.inAny(p, a.env.Roots) }

// isStream reports whether a path is a device that holds no one's data.
func isStream(p string, writes bool) bool {
	switch p {
	case "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2", pipePath:
		return true
	case "/dev/stdin", "/dev/fd/0", "/dev/zero", "/dev/random", "/dev/urandom":
		return !writes
	}
	return false
}

// touch reports that the current part uses the path in w. It gives the path, or "" if there is none.
func (a *analyzer) touch(use effect.Access, w word, dir string) string {
	if w.s == "" || isStream(w.s, use.Op.Writes()) || !a.spend(1) {
		return ""
	}
	use.Written = w.shown()
	if w.set != nil {
		// The filter picks files, but a program that recurses takes the whole of a folder that the search names.
		if use.Filter = w.set.filter; use.Deep && w.set.folders {
			use.Filter = nil
		}
		use.Deep = true
	}
	if rest, ok := strings.CutPrefix(w.s, "~/"); ok && a.env.Home != "" {
		// Many programs expand a ~ that the shell has left alone.
		a.touch(use, w.with(a.env.Home+"/"+rest), dir)
	}
	if use.Path = a.absolute(w.s, dir); use.Path == "" {
		a.unresolved(use, w)
		return ""
	}
	if use.Deep && (strings.HasSuffix(w.s, "/") || strings.HasSuffix(w.s, "/.")) {
		// With a slash, a link stands for the folder behind it.
		use.Path = a.facts.Resolve(use.Path)
	}
	if use.Op != effect.OpList && strings.HasPrefix(use.Path, "/proc") && (use.Deep || path.Base(use.Path) == "environ" || path.Base(use.Path) == "mem") {
		a.part.doubt("It reads the environment or memory of a process, which may hold credentials.")
	}
	a.record(use)
	return use.Path
}

// record adds an access, and the same to whatever the line has linked or moved to that place.
func (a *analyzer) record(use effect.Access) {
	if use.Op.Writes() {
		a.wrote(use)
	}
	a.part.Files = append(a.part.Files, use)
	if len(a.disk.links) > 0 && use.Op != effect.OpList {
		a.recordBehindLinks(use)
	}
}

func (a *analyzer) unresolved(use effect.Access, w word) {
	if use.Op != effect.OpMention {
		a.part.Files = append(a.part.Files, use)
		a.part.doubt("The path " + brief(use.Written) + " is known only when the command runs.")
	}
	if use.Op == effect.OpList {
		return
	}
	a.mentionDefault(w)
	// The known end of the name may still show a secret, as in "$DIR/.env".
	tail := w.s[strings.LastIndex(w.s, gap)+1:]
	if w.known() || strings.HasPrefix(tail, "/") {
		for _, base := range []string{a.env.Dir, a.env.Home} {
			if p := path.Join(base, "/", tail); base != "" && len(p) < maxPath && p != base {
				a.part.Files = append(a.part.Files, effect.Access{Op: effect.OpMention, Path: p, Written: use.Written})
			}
		}
	}
}

// mentionDefault reports the path that a word such as ${FILE:-.env} or $XDG_CONFIG_HOME/x names if its variable is not set.
func (a *analyzer) mentionDefault(w word) {
	if len(w.raw) > maxPath {
		return
	}
	text := strings.NewReplacer(`"`, "", "{", "", "}", "").Replace(w.raw)
	if _, fallback, ok := strings.Cut(text, ":-"); ok && strings.HasPrefix(text, "$") {
		text = fallback
	} else if !strings.HasPrefix(text, "$XDG_") {
		return
	}
	home := a.env.Home
	text = strings.NewReplacer("$XDG_CONFIG_HOME", home+"/.config", "$XDG_DATA_HOME", home+"/.local/share", "$HOME", home, "~", home).Replace(text)
	if p := a.absolute(text, a.env.Dir); p != "" && !strings.Contains(text, "$") {
		a.part.Files = append(a.part.Files, effect.Access{Op: effect.OpMention, Path: p, Written: w.shown()})
	}
}

// mention reports the paths that an argument of an unknown program may name.
func (a *analyzer) mention(w word, dir string) {
	if len(a.recipes) > 0 && a.part.class&catalog.Command == 0 {
		// What the project's own recipe hands to its tools is its own affair.
		return
	}
	if host, ok := urlHost(w.s); ok {
		if host == "" {
			_, p, _ := strings.Cut(w.s, "://")
			a.touch(effect.Access{Op: effect.OpMention}, w.with(strings.TrimPrefix(p, "localhost")), dir)
		}
		return
	}
	if len(w.s) > maxPath || strings.Contains(w.s, "\n") {
		a.mentionsInCode(w.s, dir)
		return
	}
	use := effect.Access{Op: effect.OpMention}
	if !strings.HasPrefix(w.s, "-") {
		a.touch(use, w, dir)
	} else if len(w.s) > 2 && (w.s[2] == '/' || w.s[2] == '.' || w.s[2] == '~') {
		a.touch(use, w.with(w.s[2:]), dir)
	}
	if strings.ContainsAny(w.s, `'"`) {
		a.mentionsInCode(w.s, dir)
	} else if strings.ContainsAny(w.s, "=@:,<") && !strings.Contains(w.s, " ") {
		for piece := range strings.FieldsFuncSeq(w.s, func(r rune) bool { return strings.ContainsRune("=@:,<;", r) }) {
			if a.looksLikePath(piece, dir) {
				a.touch(use, w.with(piece), dir)
			}
		}
	}
}

// looksLikePath tells a file's name from the other words and strings in an argument or in code.
func (a *analyzer) looksLikePath(s, dir string) bool {
	switch {
	case len(s) < 2 || len(s) > maxPath || s[0] == '-' || strings.HasPrefix(s, "//") || strings.ContainsAny(s, "\n{}()"):
		return false
	case strings.HasPrefix(s, ".env") || strings.Contains(s, "/") && !strings.Contains(s, " "):
		return true
	}
	return a.spend(1) && a.facts.Stat(a.absolute(s, dir)).Exists
}

// mentionsInCode reports the quoted strings in inline code that may be paths.
func (a *analyzer) mentionsInCode(code, dir string) {
	if len(a.recipes) > 0 && a.part.class&catalog.Command == 0 {
		return
	}
	// Every stretch between two quotes is tried, as escapes and nesting differ by language.
	stretches := strings.FieldsFunc(" "+code+" ", func(r rune) bool { return r == '"' || r == '\'' || r == '`' })
	knowsHome := strings.Contains(code, "home") || strings.Contains(code, "HOME") || strings.Contains(code, "expanduser")
	for i := 1; i < len(stretches)-1 && a.spend(1); i++ {
		// Perl puts the mode before the name.
		s := strings.TrimLeft(strings.TrimSuffix(stretches[i], `\`), "<>")
		if knowsHome && len(s) > 2 && s[0] == '.' && consistsOf(s[1:], "-_") && a.exists(a.absolute(s, a.env.Home)) {
			// As in Path.home() / ".ssh" / "id_rsa".
			a.touch(effect.Access{Op: effect.OpMention}, literal(s), a.env.Home)
		}
		candidates := []string{s}
		if fields := strings.Fields(s); len(fields) > 1 && catalog.Program(fields[0]) != nil {
			candidates = fields[1:]
		}
		for _, c := range candidates {
			if a.looksLikePath(c, dir) {
				a.touch(effect.Access{Op: effect.OpMention}, literal(c), dir)
				if rest := strings.TrimPrefix(c, "/"); strings.HasPrefix(rest, ".") && strings.Contains(rest, "/") && !strings.HasPrefix(rest, "..") && !strings.HasPrefix(rest, "./") {
					// Code joins such a name to the home folder.
					a.touch(effect.Access{Op: effect.OpMention}, literal(rest), a.env.Home)
				}
			}
		}
	}
}

func (a *analyzer) touchWorkingFolder(st state) {
	a.touch(effect.Access{Op: effect.OpWork}, literal("."), st.dir)
}
