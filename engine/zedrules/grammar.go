package zedrules

import (
	"slices"
	"strings"
)

// Each method here reads one construct of Zed's shell grammar. One that returns
// false has found no such construct, and has read nothing.

// none is what lies past the last token.
var none = &token{operator: true}

func (s *splitter) peek(ahead int) *token {
	if s.pos+ahead < len(s.tokens) {
		return &s.tokens[s.pos+ahead]
	}
	return none
}

func (s *splitter) is(ahead int, operator string) bool {
	t := s.peek(ahead)
	return t.operator && t.text == operator
}

// operator and keyword read the next token if it is one of those given.
func (s *splitter) operator(texts ...string) bool { return s.take(true, texts) }
func (s *splitter) keyword(texts ...string) bool  { return s.take(false, texts) }

func (s *splitter) take(operator bool, texts []string) bool {
	if t := s.peek(0); t.operator != operator || !slices.Contains(texts, t.text) {
		return false
	}
	s.pos++
	return true
}

func (s *splitter) twice(operator string) bool {
	if !s.is(0, operator) || !s.is(1, operator) {
		return false
	}
	s.pos += 2
	return true
}

func (s *splitter) must(ok bool) {
	if !ok {
		s.failed, s.pos = true, len(s.tokens)
	}
}

func (s *splitter) atWord() bool { return !s.peek(0).operator }

func (s *splitter) word() string {
	t := s.peek(0)
	s.pos++
	s.must(!t.operator)
	return t.text
}

func (s *splitter) newlines() bool {
	start := s.pos
	for s.is(0, "\n") {
		s.pos++
	}
	return s.pos > start
}

func (s *splitter) list() bool {
	s.must(s.budget.enter())
	defer s.budget.leave()
	found := false
	for s.newlines(); s.pipeline(); s.newlines() {
		found = true
		for s.operator("&&", "||") {
			s.newlines()
			s.must(s.pipeline())
		}
		if !s.operator(";", "&", "\n") {
			break
		}
	}
	return found
}

// pipelinePrefix passes "time" and "!".
func (s *splitter) pipelinePrefix() bool {
	start := s.pos
	if s.keyword("time") {
		s.keyword("-p")
	}
	for s.keyword("!") { //nolint:revive // the condition advances
	}
	return s.pos > start
}

func (s *splitter) pipeline() bool {
	prefixed := s.pipelinePrefix()
	if !s.command() {
		return prefixed
	}
	for s.operator("|", "|&") {
		s.newlines()
		s.must(s.command())
	}
	return true
}

func (s *splitter) command() bool {
	switch name := s.peek(0); {
	case s.keyword("function"):
		s.must(!strings.HasSuffix(s.word(), "="))
		if s.is(0, "(") && s.is(1, ")") {
			s.pos += 2
		}
	case !name.operator && s.is(1, "(") && s.is(2, ")") && !strings.HasSuffix(name.text, "="):
		s.pos += 3
	case s.keyword("[["):
		s.newlines()
		s.test()
		s.newlines()
		s.must(s.keyword("]]") && !s.is(0, "|&"))
		return true
	default:
		return s.simple() || s.compound()
	}
	s.newlines()
	s.must(s.compound())
	return true
}

func reserved(w string) bool {
	switch w {
	case "!", "{", "}", "case", "do", "done", "elif", "else", "esac", "fi", "for", "if", "in", "then", "until", "while",
		"[[", "]]", "function", "select":
		return true
	}
	return false
}

// simple adds a command's words as one entry, then its redirects, then what is nested in them.
func (s *splitter) simple() bool {
	first, start, named := s.pos, len(s.commands), false
	words, entries := make([]string, 0, 16), make([]string, 1, 4)
	for {
		if named && s.processSubstitution() {
			continue
		}
		if entry, found := s.redirect(); found {
			if entry != "" {
				entries = append(entries, entry)
			}
			continue
		}
		if !s.atWord() || !named && reserved(s.peek(0).text) {
			break
		}
		src := s.word()
		name, value := cutAssignment(src)
		if name != "" && value == "" && s.operator("(") {
			s.array()
			continue
		}
		if name != "" && (strings.Contains(name, "[") || strings.HasPrefix(value, "~")) {
			s.validate(src)
		}
		named = named || name == ""
		if w := s.read(value); name == "" || !s.version.lenient() {
			words = append(words, spellWord(name, value, w))
		}
	}
	s.unsplittable = s.unsplittable || len(words) == 0 && len(entries) > 1
	if entries[0] = strings.Join(words, " "); entries[0] == "" {
		entries = entries[1:]
	}
	s.commands = slices.Insert(s.commands, start, entries...)
	return s.pos > first
}

func (s *splitter) array() {
	for s.newlines(); s.atWord(); s.newlines() {
		s.read(s.word())
	}
	s.must(s.operator(")"))
}

func (s *splitter) atProcessSubstitution(ahead int) bool {
	return (s.is(ahead, "<") || s.is(ahead, ">")) && s.is(ahead+1, "(")
}

func (s *splitter) processSubstitution() bool {
	if !s.atProcessSubstitution(0) {
		return false
	}
	s.pos += 2
	s.unsafe = true
	s.must(s.list() && s.operator(")"))
	return true
}

// redirect returns the redirect's entry, which is empty if it has none.
func (s *splitter) redirect() (entry string, found bool) {
	fd, op := s.peek(0), s.peek(1)
	switch {
	case fd.operator:
		fd, op = none, fd
	case !op.operator || op.start != fd.end || !isNumber(fd.text) || strings.HasPrefix(op.text, "&") || s.atProcessSubstitution(1):
		return "", false
	}
	if strings.IndexByte(op.text, '<') < 0 && strings.IndexByte(op.text, '>') < 0 {
		return "", false
	}
	if s.pos++; fd.text != "" {
		s.pos++
	}
	switch target := s.peek(0); {
	case op.text == "<&" || op.text == ">&":
		s.word()
	case op.text == "<<<":
		s.read(s.word())
	case !isFileRedirect(op.text):
		if !strings.ContainsAny(s.word(), `'"\`) {
			s.read(target.body)
		}
	case op.text[0] == '&' || !s.processSubstitution():
		entry, _ = redirectEntry(fd.text, op.text, s.read(s.word()).text)
	}
	return entry, true
}

// compound adds the entries of a body, then its redirects, then what is nested in those.
func (s *splitter) compound() bool {
	start := len(s.commands)
	switch {
	case s.arithmetic():
		s.unsafe = true
	case s.operator("("):
		s.must(s.list() && s.operator(")"))
	case s.keyword("{"):
		s.must(s.list() && s.keyword("}"))
	case s.keyword("if"):
		for more := true; more; more = s.keyword("elif") {
			s.must(s.list() && s.keyword("then") && s.list())
		}
		s.must((!s.keyword("else") || s.list()) && s.keyword("fi"))
	case s.keyword("while", "until"):
		s.must(s.list() && s.doGroup())
	case s.keyword("for"):
		s.forLoop()
	case s.keyword("case"):
		s.cases()
	default:
		return false
	}
	end := len(s.commands)
	var entries []string
	for entry, found := s.redirect(); found; entry, found = s.redirect() {
		if entry != "" {
			entries = append(entries, entry)
		}
	}
	s.unsplittable = s.unsplittable || end == start && len(entries) > 0
	s.commands = slices.Insert(s.commands, end, entries...)
	return true
}

func (s *splitter) doGroup() bool { return s.keyword("do") && s.list() && s.keyword("done") }

func (s *splitter) separator() bool {
	semicolon := s.operator(";")
	return s.newlines() || semicolon
}

// arithmetic reads "(( ... ))", whose two brackets may stand apart.
func (s *splitter) arithmetic() bool {
	start := s.pos
	if s.twice("(") && s.expression() && s.twice(")") {
		return true
	}
	s.pos = start
	return false
}

// expression passes tokens up to a ";" or a ")" that closes nothing.
func (s *splitter) expression() bool {
	for open := 0; s.pos < len(s.tokens) && s.budget.spend(1); s.pos++ {
		switch {
		case s.is(0, ";"), s.is(0, ")") && open == 0:
			return true
		case s.is(0, "("):
			open++
		case s.is(0, ")"):
			open--
		}
	}
	return false
}

func (s *splitter) forLoop() {
	if s.operator("(") {
		s.unsafe = true
		s.must(s.operator("(") && s.expression() && s.operator(";") && s.expression() && s.operator(";") &&
			s.expression() && s.twice(")"))
		if s.separator() {
			s.must(s.doGroup())
		} else {
			s.must(s.keyword("{") && s.list() && s.keyword("}"))
		}
		return
	}
	s.word()
	afterName := s.pos
	if s.newlines(); s.keyword("in") {
		for s.atWord() {
			s.read(s.word())
		}
		s.must(s.separator())
	} else {
		s.pos = afterName
		s.separator()
	}
	s.must(s.doGroup())
}

func (s *splitter) cases() {
	s.read(s.word())
	s.newlines()
	s.must(s.keyword("in"))
	for s.newlines(); s.casePatterns(); s.newlines() {
		if s.list(); !s.operator(";;", ";&", ";;&") {
			break
		}
	}
	s.must(s.keyword("esac"))
}

func (s *splitter) casePatterns() bool {
	start := s.pos
	s.operator("(")
	for first := s.pos; s.atWord() && s.budget.spend(1); {
		if s.pos++; s.operator(")") {
			for i := first; i < s.pos; i += 2 {
				s.validate(s.tokens[i].text)
			}
			return true
		}
		if !s.operator("|") {
			break
		}
	}
	s.pos = start
	return false
}

// test reads the inside of "[[ ... ]]".
func (s *splitter) test() {
	s.must(s.budget.enter())
	defer s.budget.leave()
	for {
		s.testTerm()
		afterTerm := s.pos
		if s.newlines(); !s.operator("&&", "||") {
			s.pos = afterTerm
			return
		}
		s.newlines()
	}
}

func (s *splitter) testTerm() {
	for s.keyword("!") { //nolint:revive // the condition advances
	}
	if s.operator("(") {
		s.test()
		s.must(s.operator(")"))
		return
	}
	left := s.word()
	s.read(left)
	switch {
	case s.keyword("=~"):
		s.testRegex()
	case !s.peek(1).operator && s.keyword("==", "=", "!=", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-ef", "-nt", "-ot"),
		s.operator("<", ">"),
		len(left) == 2 && left[0] == '-' && strings.IndexByte("abcdefghknoprstuvwxzGLNORS", left[1]) >= 0 && s.atWord():
		s.read(s.word())
	}
}

func (s *splitter) testRegex() {
	start := s.pos
	for open := 0; s.pos < len(s.tokens); s.pos++ {
		switch t := s.peek(0); {
		case !t.operator && (open > 0 || t.text != "]]"):
			s.read(t.text)
		case s.is(0, "("):
			open++
		case s.is(0, ")") && open > 0:
			open--
		case open == 0 && !s.is(0, "|"):
			s.must(s.pos > start)
			return
		}
	}
}
