package gateway

import (
	"html"
	"slices"
	"strings"

	"chaperone/app/gateway/wire"
)

// surroundings is what Zed's part of the system prompt says.
type surroundings struct {
	roots []string
	// system and shell are those of the computer that Zed runs on. The shell is empty for a POSIX one.
	system, shell string
	// inWSL is true if sandboxed commands run in WSL.
	inWSL bool
}

func readSurroundings(system string) (s surroundings) {
	// What follows these comes from rules files and skills, which can imitate anything.
	for _, foreign := range []string{"\n## User's Custom Instructions", "\n## Agent Skills", "\n``````"} {
		system, _, _ = strings.Cut(system, foreign)
	}
	_, list, _ := strings.Cut(system, "contains the following root directories:")
	for line := range strings.Lines(strings.TrimLeft(list, "\r\n")) {
		root, opened := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "- `")
		root, closed := strings.CutSuffix(root, "`")
		if !opened || !closed {
			break
		}
		// Zed's template escapes a path as for HTML.
		s.roots = append(s.roots, html.UnescapeString(root))
	}
	field := func(label string) string {
		_, value, _ := strings.Cut(system, "\n"+label+": ")
		value, _, _ = strings.Cut(value, "\n")
		return strings.TrimSpace(value)
	}
	s.system, s.inWSL = field("Operating System"), strings.Contains(system, "commands run inside WSL under Bubblewrap")
	// Zed calls every POSIX shell "sh".
	if s.shell = field("Default Shell"); s.shell == "sh" {
		s.shell = ""
	}
	return s
}

// isInlineAssist knows the request of Zed's inline assistant. Its two tools only
// carry the text that the user then accepts or rejects in the editor.
func isInlineAssist(request *wire.Request) bool {
	other := func(tool string) bool { return tool != "rewrite_section" && tool != "failure_message" }
	if len(request.Tools) == 0 || slices.ContainsFunc(request.Tools, other) {
		return false
	}
	return len(readSurroundings(request.System).roots) == 0
}

// usesTools reports whether a request is a step of an agent's turn. The others ask
// for a title, a summary or a file's content, and Zed uses their text as it comes.
func usesTools(request *wire.Request) bool {
	if len(request.Tools) == 0 || request.ToolsOff {
		return false
	}
	// With some providers, the request for a file's content says so only in words.
	if n := request.Len(); n > 0 && request.Message(n-1).Role == wire.User {
		if texts := request.Message(n - 1).Texts; len(texts) > 0 {
			last := strings.TrimSpace(texts[len(texts)-1].Text)
			return strings.HasSuffix(last, contextEnd) ||
				!strings.Contains(last, "Tool calls have been disabled.") || !strings.Contains(last, "</edit_description>")
		}
	}
	return true
}
