package script

import (
	"slices"
	"strings"
)

// Awk reads an awk program. It is clear only if it can do no more than print.
func Awk(program string) Uses {
	var uses Uses
	unclear := func(why string) { uses.Unclear = "The awk program " + why + "." }
	// After a value a slash divides, and elsewhere it starts a pattern. Where the two
	// cannot be told apart, as after "if (x)", the text is searched as code.
	afterValue, printing, depth := false, false, 0
	previous := ""
	for i := 0; i < len(program); i++ {
		c := program[i]
		token := program[i : i+1]
		switch {
		case c == ' ' || c == '\t':
			continue
		case c == '\\':
			i++
			continue
		case c == '#':
			for i+1 < len(program) && program[i+1] != '\n' {
				i++
			}
			continue
		case c == '"' || c == '/' && !afterValue:
			end := closing(program, i)
			if end < 0 {
				unclear("is not understood")
				return uses
			}
			if text := program[i+1 : end]; c == '"' && previous == "system(" {
				uses.Runs = append(uses.Runs, text)
			} else if c == '"' && previous == "print>" {
				uses.Writes = append(uses.Writes, text)
			}
			i, afterValue = end, true
		case c == '/':
			if line, _, _ := strings.Cut(program[i:min(i+maxLine, len(program))], "\n"); (previous == ")" || previous == "++" || previous == "length") &&
				(len(line) == maxLine || hidesCode(line)) {
				unclear("has a slash that may divide or start a pattern")
			}
			afterValue = false
		case isNameByte(c):
			token = nameAt(program[i:])
			i += len(token) - 1
			// A number needs no space before a name, as in 1system("x").
			for _, name := range []string{"system", "getline", "ENVIRON", "ARGV", "ARGC", "SYMTAB", "PROCINFO", "extension"} {
				if token == name || c <= '9' && strings.Contains(token, name) {
					unclear("uses " + name)
				}
			}
			if token == "print" || token == "printf" || c <= '9' && strings.Contains(token, "print") {
				printing, depth = true, 0
			}
			afterValue = !slices.Contains([]string{"print", "printf", "return", "else", "do", "in", "case", "exit"}, token)
		case strings.HasPrefix(program[i:], "||"):
			i, afterValue = i+1, false
		case strings.HasPrefix(program[i:], "++") || strings.HasPrefix(program[i:], "--"):
			i, token = i+1, "++"
		case c == '|' || c == '@':
			unclear("may run a command")
		case c == '>' && printing && depth <= 0:
			if rest := strings.TrimLeft(program[i:min(i+maxLine, len(program))], "> "); !toErrors(rest) {
				unclear("writes to a file")
			}
			token, afterValue = "print>", false
		default:
			switch c {
			case '(':
				if depth++; previous == "system" {
					token = "system("
				}
			case ')':
				depth--
			case ';', '}':
				printing = false
			case '\n':
				// A statement may carry on after a comma or an operator.
				printing = printing && (!afterValue || depth > 0)
			}
			afterValue = c == ')' || c == ']' || c == '.'
		}
		previous = token
	}
	return uses
}

// toErrors reports whether the whole target of a redirect is the standard error.
func toErrors(target string) bool {
	rest, ok := strings.CutPrefix(target, `"/dev/stderr"`)
	return ok && strings.IndexAny(strings.TrimLeft(rest, " "), ";}\n") == 0
}

// maxLine bounds the look-ahead after a slash.
const maxLine = 400

// hidesCode reports whether the text from a slash on, if that starts a pattern, would be misread as code.
func hidesCode(line string) bool {
	end := strings.IndexByte(line[1:], '/')
	return end >= 0 && (strings.ContainsAny(line[:end+1], `"#\[`) || strings.ContainsAny(line[end+1:], `"#`) || strings.Count(line, "/") > 2 ||
		strings.Count(line[:end+1], "(") != strings.Count(line[:end+1], ")"))
}

// closing gives the end of the string or pattern that starts at i, or -1 where awks would disagree.
func closing(program string, i int) int {
	quote := program[i]
	for i++; i < len(program) && program[i] != '\n'; i++ {
		switch program[i] {
		case quote:
			return i
		case '\\':
			i++
		case '[':
			if quote != '/' {
				continue
			}
			n := bracketLength(program[i:])
			if n < 0 || strings.Contains(strings.ReplaceAll(program[i:i+n], `\/`, ""), "/") || strings.Contains(program[i:i+n], `\\/`) || strings.HasSuffix(program[i:i+n], `\]`) {
				return -1
			}
			i += n - 1
		}
	}
	return -1
}
