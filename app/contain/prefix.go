package contain

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
)

// Command is the word that follows the program in a prefix.
const Command = "contain"

var termsName = pattern(`(?:^|/)(loose|tight)-[0-9a-f]{8,64}$`)

// Strip takes out of a command line what [Wrapper.Prefix] gave, wherever it stands
// before a program word, and returns the closest level among those prefixes. Of a line
// that is one call with [effect.WholeLine], it gives the line inside. The same text in an
// argument, a string or a here-document stays. Anyone can type a prefix, so finding one proves nothing.
func Strip(line string) (original string, level effect.Containment) {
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
		program, name := fixedText(line, call.Args[0]), termsName().FindStringSubmatch(fixedText(line, call.Args[2]))
		end := call.Args[2].End().Offset()
		if name == nil || !path.IsAbs(program) || !isOwnName(path.Base(program)) || line[end] != ' ' {
			continue
		}
		if len(call.Args) == 6 && call.Args[3].Lit() == effect.WholeLine && call.Pos().Offset() == 0 && int(call.End().Offset()) == len(line) {
			if whole := fixedText(line, call.Args[5]); whole != "" {
				return whole, effect.Containment(name[1])
			}
		}
		cuts = append(cuts, [2]uint{call.Args[0].Pos().Offset(), end + 1})
		if level != effect.Tight {
			level = effect.Containment(name[1])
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

// isOwnName allows for a version or a system after the name. A test's program is no wrapper.
func isOwnName(name string) bool { return name == "chaperone" || strings.HasPrefix(name, "chaperone-") }

// quote writes a word so that every POSIX shell reads it as it is.
func quote(word string) string {
	if word != "" && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_/.+-") == "" {
		return word
	}
	return effect.Quote(word)
}

// fixedText undoes a word's quoting. It is empty for a word that the shell would expand.
func fixedText(line string, word *syntax.Word) string {
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\'`, "'"))
		case *syntax.SglQuoted:
			// The parser's own value has lost any carriage return before a line's end.
			text.WriteString(line[part.Pos().Offset()+1 : part.End().Offset()-1])
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				if _, ok := inner.(*syntax.Lit); !ok {
					return ""
				}
			}
			text.WriteString(inDoubleQuotes.Replace(line[part.Pos().Offset()+1 : part.End().Offset()-1]))
		default:
			return ""
		}
	}
	return text.String()
}

var inDoubleQuotes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
