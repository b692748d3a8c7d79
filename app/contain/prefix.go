package contain

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine"
)

// Command is the word that follows the program in a prefix.
const Command = "contain"

var termsName = regexp.MustCompile(`(?:^|/)(loose|tight)-[0-9a-f]{8,64}$`)

// Strip takes out of a command line what [Wrapper.Prefix] gave, wherever it stands
// before a program word, and returns the closest level among those prefixes. The same text in an
// argument, a string or a here-document stays. Anyone can type a prefix, so finding one proves nothing.
func Strip(line string) (original string, level engine.Containment) {
	if !strings.Contains(line, " "+Command+" ") {
		return line, ""
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line, ""
	}
	var cuts [][2]uint
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) < 4 || call.Args[1].Lit() != Command {
			continue
		}
		program, name := fixedText(call.Args[0]), termsName.FindStringSubmatch(fixedText(call.Args[2]))
		end := call.Args[2].End().Offset()
		if name == nil || !path.IsAbs(program) || !isOwnName(path.Base(program)) || line[end] != ' ' {
			continue
		}
		cuts = append(cuts, [2]uint{call.Args[0].Pos().Offset(), end + 1})
		if level != engine.Tight {
			level = engine.Containment(name[1])
		}
	}
	slices.SortFunc(cuts, func(a, b [2]uint) int { return int(a[0]) - int(b[0]) })
	var kept strings.Builder
	from := uint(0)
	for _, cut := range cuts {
		if cut[0] >= from {
			kept.WriteString(line[from:cut[0]])
			from = cut[1]
		}
	}
	return kept.String() + line[from:], level
}

func isOwnName(name string) bool { return name == "chaperone" || name == "chaperone-desktop" }

var plainWord = regexp.MustCompile(`^[\w/.+-]+$`)

// quote writes a word so that every POSIX shell reads it as it is.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// fixedText undoes quote. It is empty for a word that the shell would expand.
func fixedText(word *syntax.Word) string {
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\'`, "'"))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		default:
			return ""
		}
	}
	return text.String()
}
