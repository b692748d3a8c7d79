package script

import "strings"

// Sed reads a sed script. Where GNU's and BSD's sed would read it differently, it is unclear.
func Sed(text string) Uses {
	s := sed{rest: text}
	for s.Unclear == "" {
		if s.skip(" \t\n;"); s.rest == "" {
			break
		}
		s.address()
		if s.skip(" \t"); s.accept(",") {
			s.skip(" \t")
			s.address()
		}
		if s.skip(" \t!"); s.rest == "" {
			s.fail()
			break
		}
		command := s.rest[0]
		s.rest = s.rest[1:]
		switch command {
		case '{', '}':
		case '=', 'd', 'D', 'Q', 'z', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'F', 'l', 'q':
			s.skip(" 0123456789")
		case '#':
			s.line()
		case ':', 'b', 't', 'T':
			// GNU ends a label at a semicolon and BSD at the line's end, so GNU's reading finds more.
			s.skip(" \t")
			s.rest = s.rest[len(nameAt(s.rest)):]
			if s.rest != "" && !strings.ContainsAny(s.rest[:1], "; \n}") {
				s.fail()
			}
		case 'a', 'i', 'c':
			s.appended()
		case 'r', 'R':
			s.Reads = append(s.Reads, s.line())
		case 'w', 'W':
			s.Writes = append(s.Writes, s.line())
		case 'e':
			s.Unclear = "The sed script runs a command."
			s.Runs = append(s.Runs, s.line())
		case 's', 'y':
			s.substitute(command == 's')
		default:
			s.fail()
		}
	}
	return s.Uses
}

type sed struct {
	Uses
	rest string
}

func (s *sed) fail() { s.Unclear, s.rest = "The sed script is not understood.", "" }

func (s *sed) skip(set string) { s.rest = strings.TrimLeft(s.rest, set) }

func (s *sed) accept(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

func (s *sed) line() string {
	var line string
	line, s.rest, _ = strings.Cut(s.rest, "\n")
	return strings.TrimLeft(line, " \t")
}

// appended skips the text of a, i or c, in which a backslash carries on to the next line.
func (s *sed) appended() {
	for {
		line := s.line()
		if slashes := len(line) - len(strings.TrimRight(line, `\`)); slashes%2 == 0 {
			return
		}
	}
}

func (s *sed) address() {
	switch {
	case s.accept("/"):
		s.until('/', true)
		s.skip("IM")
	case s.accept(`\`):
		if delimiter, ok := s.delimiter(); ok {
			s.until(delimiter, true)
			s.skip("IM")
		}
	default:
		s.skip("0123456789$~+")
	}
}

func (s *sed) delimiter() (byte, bool) {
	if s.rest == "" || s.rest[0] >= 0x80 || strings.ContainsAny(s.rest[:1], "\\\n[]") {
		s.fail()
		return 0, false
	}
	d := s.rest[0]
	s.rest = s.rest[1:]
	return d, true
}

// until skips past the next delimiter. In a pattern, one inside brackets does not count.
func (s *sed) until(delimiter byte, pattern bool) {
	for i := 0; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case c == delimiter:
			s.rest = s.rest[i+1:]
			return
		case c == '\\':
			i++
		case c == '[' && pattern:
			n := bracketLength(s.rest[i:])
			if n < 0 {
				s.fail()
				return
			}
			i += n - 1
		}
	}
	s.fail()
}

// bracketLength gives the length of the bracket expression that starts s, or -1 if it has no end.
func bracketLength(s string) int {
	i := 1
	if strings.HasPrefix(s[i:], "^") {
		i++
	}
	if strings.HasPrefix(s[i:], "]") {
		i++
	}
	for ; i < len(s) && s[i] != '\n'; i++ {
		if s[i] == ']' {
			return i + 1
		}
		if s[i] == '[' && i+1 < len(s) && strings.ContainsAny(s[i+1:i+2], ":.=") {
			end := strings.Index(s[i+2:], s[i+1:i+2]+"]")
			if end < 0 {
				return -1
			}
			i += end + 3
		}
	}
	return -1
}

func (s *sed) substitute(pattern bool) {
	delimiter, ok := s.delimiter()
	if !ok {
		return
	}
	s.until(delimiter, pattern)
	s.until(delimiter, false)
	s.skip("gpiImM0123456789 \t")
	switch {
	case s.accept("w"):
		s.Writes = append(s.Writes, s.line())
	case s.accept("e"):
		s.Unclear = "The sed script runs its text as a command."
	case s.rest != "" && !strings.ContainsAny(s.rest[:1], ";\n}#"):
		s.fail()
	}
}
