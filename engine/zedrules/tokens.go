package zedrules

import (
	"slices"
	"strings"
)

// token is an operator, or a word with its quotes.
type token struct {
	text     string
	operator bool
	// start and end are its place in the source.
	start, end int
	// body is the heredoc that this word is the delimiter of.
	body string
}

// operators is ordered so that the longest match comes first.
var operators = [...]string{
	"&&", "||", "|&", "|", "\n", ";;&", ";;", ";&", ";", "&>>", "&>", "&", "(", ")",
	">>", ">&", ">|", ">", "<<<", "<<-", "<<", "<&", "<>", "<",
}

type lexer struct {
	src    string
	pos    int
	budget *budget
	// arithmetic is true within "((", where "<<" starts no heredoc.
	arithmetic bool
	failed     bool
}

// heredoc waits for the end of its line.
type heredoc struct {
	delimiter int // its index among the tokens
	stripTabs bool
}

// tokenize appends the tokens of src to an empty list.
func tokenize(src string, b *budget, tokens []token) ([]token, bool) {
	l := lexer{src: src, budget: b}
	tokens = l.until(0, tokens)
	return tokens, b.spend(len(src)) && !l.failed
}

// until reads tokens up to the bracket that ends a substitution, or with 0 to the end.
// Within a substitution, blanks and heredocs are tokens too, so that they join up to its text.
func (l *lexer) until(closer byte, tokens []token) []token {
	var waiting []heredoc
	open, opener := 0, ""
	for !l.failed {
		if l.pos == len(l.src) {
			l.failed = closer != 0 || len(waiting) > 0 || opener != ""
			break
		}
		t := token{start: l.pos}
		switch c := l.src[l.pos]; {
		case c == closer && closer != 0 && open == 0:
			l.failed = len(waiting) > 0 || opener != ""
			return tokens
		case strings.HasPrefix(l.src[l.pos:], "\\\n"):
			l.pos += 2
			continue
		case c == '#' && closer != '}' && !blankStartsWord(closer, tokens):
			l.pos += lineLen(l.src[l.pos:])
			continue
		case c == ' ' || c == '\t':
			l.pos++
			if closer != 0 {
				tokens = appendBlank(tokens, closer, c)
			}
			continue
		case breaksWord[c]:
			t.text, t.operator = l.operator(), true
		default:
			t.text = l.word(closer)
		}
		t.end = l.pos
		if opener != "" {
			waiting = append(waiting, heredoc{len(tokens), opener == "<<-"})
			l.failed, opener = l.failed || t.operator, ""
		}
		if len(tokens) == cap(tokens) {
			tokens = slices.Grow(tokens, len(tokens)) // Doubling leaves less garbage than append does.
		}
		tokens = append(tokens, t)
		switch {
		case !t.operator:
		case t.text == "(" && closer == ')':
			open++
		case t.text == ")" && closer == ')':
			open--
		case (t.text == "<<" || t.text == "<<-") && !l.arithmetic:
			opener = t.text
		case t.text == "\n":
			for _, h := range waiting {
				delimiter := &tokens[h.delimiter]
				if delimiter.body = l.heredocBody(delimiter.text, h.stripTabs, closer); closer != 0 {
					tokens = append(tokens, token{text: delimiter.body + delimiter.text + "\n", operator: true})
				}
			}
			waiting = waiting[:0]
		}
	}
	return tokens
}

// Within a substitution, a blank that ends a word becomes one space. Any other
// starts a word in $(...), and is dropped in ${...}.
const (
	endingBlank  = -1
	leadingBlank = -2
)

func appendBlank(tokens []token, closer, blank byte) []token {
	if n := len(tokens); n > 0 && !tokens[n-1].operator && tokens[n-1].start != endingBlank {
		return append(tokens, token{text: " ", start: endingBlank})
	}
	if closer == '}' {
		return tokens
	}
	return append(tokens, token{text: string(blank), start: leadingBlank})
}

func blankStartsWord(closer byte, tokens []token) bool {
	return closer != 0 && len(tokens) > 0 && tokens[len(tokens)-1].start == leadingBlank
}

func lineLen(s string) int {
	if n := strings.IndexByte(s, '\n'); n >= 0 {
		return n
	}
	return len(s)
}

var breaksWord = [256]bool{' ': true, '\t': true, '\n': true, '&': true, '|': true, ';': true, '(': true, ')': true, '<': true, '>': true}

// ordinary marks the bytes that stand for themselves anywhere in a word.
var ordinary = func() (table [256]bool) {
	for c := range table {
		table[c] = !breaksWord[c] && strings.IndexByte("\\'\"`$}", byte(c)) < 0
	}
	return table
}()

// ordinaryLen counts the ordinary bytes at the start of s.
func ordinaryLen(s string) int {
	n := 0
	for n < len(s) && ordinary[s[n]] {
		n++
	}
	return n
}

func (l *lexer) operator() string {
	rest := l.src[l.pos:]
	if strings.HasPrefix(rest, "((") {
		l.arithmetic = true
	} else if strings.HasPrefix(rest, "))") {
		l.arithmetic = false
	}
	for _, op := range operators {
		if rest[0] == op[0] && strings.HasPrefix(rest, op) {
			l.pos += len(op)
			return op
		}
	}
	l.failed = true
	return ""
}

// word reads one word. Its text differs from the source only by joined lines and
// by the spacing and comments inside substitutions.
func (l *lexer) word(closer byte) string {
	var (
		text  []byte // what came before from, if any of it was changed
		from  = l.pos
		quote byte // '"', or '$' for $'...'
		last  byte
	)
	for l.pos < len(l.src) && !l.failed {
		c, rest := l.src[l.pos], l.src[l.pos:]
		switch {
		case ordinary[c]:
			l.pos += ordinaryLen(rest)
		case strings.HasPrefix(rest, "\\\n"):
			text = append(text, l.src[from:l.pos]...)
			l.pos += 2
			from = l.pos
			continue
		case c == '\\':
			l.skip(2)
		case quote == '$' && c == '\'', quote == '"' && c == '"':
			quote = 0
			l.pos++
		case quote == '$':
			l.pos++
		case c == '`':
			l.backquoted()
		case strings.HasPrefix(rest, "$("), strings.HasPrefix(rest, "${"):
			text = l.substitution(append(text, l.src[from:l.pos]...))
			from = l.pos
		case quote == '"':
			l.pos++
		case c == '"':
			quote = c
			l.pos++
		case c == '\'' && last == '$':
			quote = '$'
			l.pos++
		case c == '\'':
			n := strings.IndexByte(rest[1:], '\'')
			l.failed = n < 0
			l.skip(n + 2)
		case c == '(' && last != 0 && strings.IndexByte("@!?+*", last) >= 0:
			l.extendedGlob()
		case breaksWord[c] || c == closer && closer != 0:
			return joined(text, l.src[from:l.pos])
		default:
			l.pos++
		}
		last = l.src[l.pos-1]
	}
	l.failed = l.failed || quote != 0
	return joined(text, l.src[from:l.pos])
}

func joined(text []byte, rest string) string {
	if len(text) == 0 {
		return rest
	}
	return string(text) + rest
}

// skip passes n bytes, and fails if the line has fewer.
func (l *lexer) skip(n int) {
	if l.pos += n; l.pos > len(l.src) {
		l.pos, l.failed = len(l.src), true
	}
}

func (l *lexer) backquoted() {
	for l.skip(1); l.pos < len(l.src) && l.src[l.pos] != '`'; l.skip(1) {
		if l.src[l.pos] == '\\' {
			l.skip(1)
		}
	}
	l.skip(1)
}

func (l *lexer) extendedGlob() {
	for open := 0; l.pos < len(l.src); {
		switch l.pos++; l.src[l.pos-1] {
		case '(':
			open++
		case ')':
			if open--; open == 0 {
				return
			}
		}
	}
	l.failed = true
}

// substitution reads $(...) or ${...} and appends it to text.
func (l *lexer) substitution(text []byte) []byte {
	text = append(text, l.src[l.pos:l.pos+2]...)
	closer := byte(')')
	if l.src[l.pos+1] == '{' {
		closer = '}'
	} else if strings.HasPrefix(l.src[l.pos:], "$((") {
		l.arithmetic = true
	}
	l.pos += 2
	start := l.pos
	if !l.budget.enter() {
		l.failed = true
	}
	for _, t := range l.until(closer, nil) {
		text = append(text, t.text...)
	}
	l.budget.leave()
	if !l.budget.spend(l.pos - start) {
		l.failed = true
	}
	l.arithmetic = l.arithmetic && closer == '}'
	l.skip(1)
	return append(text, closer)
}

// heredocBody reads up to the delimiter's line. Inside a substitution, Zed
// fails on a body that holds that substitution's closing bracket.
func (l *lexer) heredocBody(delimiter string, stripTabs bool, closer byte) string {
	var end, body []byte
	for i := 0; i < len(delimiter); i++ {
		if delimiter[i] == '\\' && i+1 < len(delimiter) {
			i++
		} else if delimiter[i] == '\'' || delimiter[i] == '"' {
			continue
		}
		end = append(end, delimiter[i])
	}
	for {
		line := l.src[l.pos:][:lineLen(l.src[l.pos:])]
		l.pos += len(line)
		if stripTabs {
			line = strings.TrimLeft(line, "\t")
		}
		if line == string(end) {
			l.pos = min(l.pos+1, len(l.src))
			return string(body)
		}
		l.failed = l.failed || closer != 0 && strings.IndexByte(line, closer) >= 0
		if l.skip(1); l.failed {
			return ""
		}
		body = append(append(body, line...), '\n')
	}
}
