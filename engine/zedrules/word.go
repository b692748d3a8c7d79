package zedrules

import (
	"strings"
	"unicode/utf8"
)

// word is a shell word as Zed reads it.
type word struct {
	// text has lost its quotes. Expansions keep their source text.
	text string
	// expands is true if the word holds a variable or arithmetic.
	expands bool
	// nested holds the source of its command substitutions.
	nested []string
}

// readWord reads the source of one word. It fails on an unclosed quote.
func readWord(src string, b *budget) (word, bool) {
	if ordinaryLen(src) == len(src) || !strings.ContainsAny(src, "'\"\\$`") {
		return word{text: src}, true
	}
	s := wordScanner{src: src, budget: b, text: make([]byte, 0, len(src))}
	s.tilde()
	for s.pos < len(src) {
		if !s.piece(false) {
			return word{}, false
		}
	}
	return word{text: string(s.text), expands: s.expands, nested: s.nested}, !b.spent()
}

// wordScanner tries the readings of each piece in the order in which Zed's
// parser does. An expansion that is never closed is plain text, as it is there.
type wordScanner struct {
	src     string
	pos     int
	budget  *budget
	text    []byte
	expands bool
	nested  []string
}

func (s *wordScanner) at(prefix string) bool { return strings.HasPrefix(s.src[s.pos:], prefix) }

func (s *wordScanner) accept(prefix string) bool {
	if !s.at(prefix) {
		return false
	}
	s.pos += len(prefix)
	return true
}

// keep copies the next n bytes to the text.
func (s *wordScanner) keep(n int) {
	s.text = append(s.text, s.src[s.pos:s.pos+n]...)
	s.pos += n
}

// try runs a nested reading, and takes it back if it fails.
func (s *wordScanner) try(read func() bool) bool {
	pos, text, expands, nested := s.pos, len(s.text), s.expands, len(s.nested)
	ok := s.budget.enter() && read()
	s.budget.leave()
	if !ok {
		s.pos, s.text, s.expands, s.nested = pos, s.text[:text], expands, s.nested[:nested]
	}
	return ok
}

// tilde keeps a leading ~user as it stands, quotes and all.
func (s *wordScanner) tilde() {
	if !s.at("~") {
		return
	}
	n := strings.IndexAny(s.src[s.pos:], "/:;")
	if n < 0 {
		n = len(s.src) - s.pos
	}
	s.budget.spend(n)
	s.keep(n)
}

// piece reads a quoted string, an expansion, an escape or one plain byte.
func (s *wordScanner) piece(inCommand bool) bool {
	if s.pos == len(s.src) || !s.budget.spend(1) {
		return false
	}
	switch s.src[s.pos] {
	case '"':
		return s.try(s.doubleQuoted)
	case '\'':
		return s.singleQuoted()
	case '`':
		return s.expansion()
	case '$':
		if s.at("$'") {
			return s.ansiQuoted()
		}
		if s.at(`$"`) && s.try(func() bool { s.pos++; return s.doubleQuoted() }) || s.expansion() {
			return true
		}
	case '\\':
		if _, n := utf8.DecodeRuneInString(s.src[s.pos+1:]); n > 0 {
			s.pos++
			s.keep(n)
			return true
		}
	case '(':
		if inCommand && s.try(func() bool { s.pos++; return s.commandUntilParen() }) {
			return true
		}
	}
	s.keep(1)
	return true
}

func (s *wordScanner) singleQuoted() bool {
	n := strings.IndexByte(s.src[s.pos+1:], '\'')
	if n < 0 {
		s.budget.spend(len(s.src) - s.pos)
		return false
	}
	s.budget.spend(n)
	s.pos++
	s.keep(n)
	s.pos++
	return true
}

// ansiQuoted reads $'...', whose escapes stay undecoded.
func (s *wordScanner) ansiQuoted() bool {
	for i := s.pos + 2; i < len(s.src) && s.budget.spend(1); i++ {
		if strings.HasPrefix(s.src[i:], `\'`) {
			i++
		} else if s.src[i] == '\'' {
			s.text = append(s.text, s.src[s.pos+2:i]...)
			s.pos = i + 1
			return true
		}
	}
	return false
}

func (s *wordScanner) doubleQuoted() bool {
	for s.pos++; s.pos < len(s.src) && s.budget.spend(1); {
		switch c := s.src[s.pos]; {
		case c == '"':
			s.pos++
			return true
		case (c == '$' || c == '`') && s.expansion():
			continue
		case c == '\\' && s.pos+1 < len(s.src) && strings.IndexByte("$`\"\\", s.src[s.pos+1]) >= 0:
			s.pos++
		}
		s.keep(1)
	}
	return false
}

// expansion reads what starts with a dollar sign or a backtick, keeping its source as text.
func (s *wordScanner) expansion() bool {
	start, text, expands, nested := s.pos, len(s.text), s.expands, len(s.nested)
	switch {
	case s.at("$((") && s.try(func() bool { s.pos += 3; s.arithmetic("))"); return s.accept("))") }),
		s.at("${") && s.try(func() bool { s.pos += 2; return s.braced() && s.accept("}") }),
		s.at("$") && s.try(func() bool { s.pos++; return s.special("123456789") || s.name() }):
		expands = true
	case s.at("$(") && s.try(func() bool { s.pos += 2; return s.commandUntilParen() }):
		s.nested = append(s.nested[:nested], s.src[start+2:s.pos-1])
	case s.at("`") && s.try(s.backquoted):
	default:
		return false
	}
	s.text, s.expands = append(s.text[:text], s.src[start:s.pos]...), expands
	return true
}

func (s *wordScanner) commandUntilParen() bool {
	for !s.at(")") && s.piece(true) { //nolint:revive // the condition advances
	}
	return s.accept(")")
}

func (s *wordScanner) backquoted() bool {
	var body []byte
	for s.pos++; s.pos < len(s.src) && s.budget.spend(1); s.pos++ {
		switch {
		case s.accept("`"):
			s.nested = append(s.nested, string(body))
			return true
		case s.at("\\`"):
			s.pos++
		case s.at(`\\`):
			body = append(body, '\\')
			s.pos++
		}
		body = append(body, s.src[s.pos])
	}
	return false
}

// arithmetic reads up to one of the given ends, past balanced parentheses.
func (s *wordScanner) arithmetic(ends ...string) {
	for {
		for _, end := range ends {
			if s.at(end) {
				return
			}
		}
		if s.at("(") {
			if !s.try(func() bool { s.pos++; s.arithmetic(")"); return s.accept(")") }) {
				return
			}
		} else if !s.piece(false) {
			return
		}
	}
}

// braced reads the inside of ${...}.
func (s *wordScanner) braced() bool {
	if s.at("#") && s.try(func() bool { s.pos++; return s.parameter() && s.at("}") }) {
		return true
	}
	indirect := s.accept("!")
	if !s.parameter() {
		return false
	}
	for _, op := range [...]string{":-", ":=", ":?", ":+", "-", "=", "?", "+", "%%", "%", "##", "#", "^^", "^", ",,", ","} {
		if s.accept(op) {
			s.operand("}")
			return true
		}
	}
	switch {
	case s.accept(":"):
		if s.arithmetic(":", "}"); s.accept(":") {
			s.arithmetic(":", "}")
		}
	case s.accept("/"):
		_ = s.accept("/") || s.accept("#") || s.accept("%")
		if s.operand("}/"); s.accept("/") {
			s.operand("}")
		}
	case s.accept("@"):
		return s.oneOf("UuLQEPAKak") || indirect
	case s.accept("*"):
		return indirect
	}
	return true
}

func (s *wordScanner) operand(ends string) {
	s.tilde()
	for s.pos < len(s.src) && strings.IndexByte(ends, s.src[s.pos]) < 0 && s.piece(false) { //nolint:revive // the condition advances
	}
}

func (s *wordScanner) parameter() bool {
	if s.oneOf("123456789") {
		for s.oneOf("0123456789") { //nolint:revive // the condition advances
		}
		return true
	}
	if s.special("") {
		return true
	}
	if !s.name() {
		return false
	}
	// Zed does not look for commands in an index.
	nested := len(s.nested)
	s.try(func() bool {
		if !s.accept("[") {
			return false
		}
		s.arithmetic("]")
		return s.accept("]")
	})
	s.nested = s.nested[:nested]
	return true
}

func (s *wordScanner) special(more string) bool { return s.oneOf("@*#?-$!0") || s.oneOf(more) }

func (s *wordScanner) oneOf(set string) bool {
	if s.pos == len(s.src) || strings.IndexByte(set, s.src[s.pos]) < 0 {
		return false
	}
	s.pos++
	return true
}

func (s *wordScanner) name() bool {
	n := nameLen(s.src[s.pos:])
	s.pos += n
	return n > 0
}

// nameLen is the length of the variable name at the start of s.
func nameLen(s string) int {
	for i := range len(s) {
		if c := s[i]; c != '_' && !isLetter(c) && (i == 0 || !isDigit(c)) {
			return i
		}
	}
	return len(s)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
