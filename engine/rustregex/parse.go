package rustregex

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type op uint8

const (
	opEmpty op = iota
	opFlags    // (?i), which matches nothing and cannot be repeated
	opChar
	opLook
	opGroup
	opConcat
	opAlternate
	opRepeat
)

// node is a piece of a pattern, with the flags already applied.
type node struct {
	op      op
	look    look
	capture bool
	// height counts the levels of nesting from here down, as Rust does for its limit.
	height   int16
	min, max int64 // of a repeat; max is unbounded if negative
	class    *class
	subs     []node
}

const maxNesting = 250

type flags struct{ fold, multiline, dotAll, crlf, spaced, ascii bool }

type parser struct {
	src string
	pos int
	flags
	depth int
	names map[string]bool
	// err is the first fault. Setting it ends the input, which unwinds the parser.
	err *Error
}

const eof = -1

func parse(pattern string, ignoreCase bool) (node, *Error) {
	if !utf8.ValidString(pattern) {
		return node{}, &Error{Message: "it is not valid UTF-8", Escape: -1}
	}
	p := parser{src: pattern, flags: flags{fold: ignoreCase}}
	tree := p.alternation()
	if p.peek() == ')' {
		p.failAt(p.pos, `a ) closes no group; write \) for the character itself`)
	}
	return tree, p.err
}

func (p *parser) fail(message string) { p.failAt(-1, message) }

// failAt is for a fault that a backslash at the offset would mend.
func (p *parser) failAt(offset int, message string) {
	if p.err == nil {
		p.err = &Error{Message: message, Escape: offset}
	}
	p.pos = len(p.src)
}

func (p *parser) peek() rune {
	if p.pos == len(p.src) {
		return eof
	}
	r, _ := utf8.DecodeRuneInString(p.src[p.pos:])
	return r
}

func (p *parser) next() rune {
	r := p.peek()
	if r != eof {
		p.pos += utf8.RuneLen(r)
	}
	return r
}

func (p *parser) accept(prefix string) bool {
	if !strings.HasPrefix(p.src[p.pos:], prefix) {
		return false
	}
	p.pos += len(prefix)
	return true
}

// skip passes white space and comments under the x flag, and returns what follows.
func (p *parser) skip() rune {
	for comment := false; p.spaced && p.peek() != eof; p.next() {
		switch r := p.peek(); {
		case comment:
			comment = r != '\n'
		case r == '#':
			comment = true
		case !unicode.IsSpace(r):
			return r
		}
	}
	return p.peek()
}

// nest checks a height against Rust's limit.
func (p *parser) nest(height int) int16 {
	if height > maxNesting {
		p.fail("it nests more than 250 levels deep")
		return 0
	}
	return int16(height)
}

func (p *parser) wrap(o op, subs []node) node {
	height := int16(0)
	for i := range subs {
		height = max(height, subs[i].height)
	}
	return node{op: o, subs: subs, height: p.nest(int(height) + 1)}
}

func (p *parser) alternation() node {
	first := p.concat()
	if p.peek() != '|' {
		return first
	}
	branches := []node{first}
	for p.accept("|") {
		branches = append(branches, p.concat())
	}
	return p.wrap(opAlternate, branches)
}

func (p *parser) concat() node {
	items := make([]node, 0, min(len(p.src)-p.pos, 32>>min(p.depth*3, 3)))
	for {
		switch r := p.skip(); r {
		case eof, '|', ')':
			switch len(items) {
			case 0:
				return node{}
			case 1:
				return items[0]
			}
			return p.wrap(opConcat, items)
		case '?', '*', '+', '{':
			if len(items) == 0 || items[len(items)-1].op == opFlags {
				p.failRepeat(r)
				continue
			}
			items[len(items)-1] = p.repeat(items[len(items)-1])
		default:
			items = append(items, p.atom())
		}
	}
}

const badBrace = `a { must start a count such as {2} or {1,3}; write \{ for the character itself`

func (p *parser) failRepeat(r rune) {
	switch r {
	case '{':
		p.failAt(p.pos, badBrace)
	case '*':
		p.failAt(p.pos, "a * has nothing before it to repeat; write .* for any text")
	default:
		p.failAt(p.pos, "a "+string(r)+` has nothing before it to repeat; write \`+string(r)+" for the character itself")
	}
}

func (p *parser) repeat(sub node) node {
	n, start := p.wrap(opRepeat, []node{sub}), p.pos
	switch p.next() {
	case '?':
		n.max = 1
	case '*':
		n.max = -1
	case '+':
		n.min, n.max = 1, -1
	case '{':
		n.min = p.count(start)
		if n.max = n.min; p.accept(",") {
			if n.max = -1; p.skip() != '}' {
				n.max = p.count(start)
			}
		}
		if !p.accept("}") {
			p.failAt(start, badBrace)
		} else if n.max >= 0 && n.min > n.max {
			p.fail("a count runs backwards; put the smaller number first")
		}
		p.skip()
	}
	p.accept("?") // Laziness changes where a match ends, never whether there is one.
	if !sub.consumes() && n.max != 0 {
		n.min, n.max = min(n.min, 1), 1
	}
	return n
}

// consumes is false for a piece made of assertions alone, which once is enough for.
func (n *node) consumes() bool {
	if n.op == opRepeat && n.max == 0 {
		return false
	}
	for i := range n.subs {
		if n.subs[i].consumes() {
			return true
		}
	}
	return n.op == opChar
}

func (p *parser) count(brace int) int64 {
	blanks := func() {
		for unicode.IsSpace(p.skip()) {
			p.next()
		}
	}
	var digits []byte
	for blanks(); '0' <= p.skip() && p.peek() <= '9'; {
		digits = append(digits, byte(p.next()))
	}
	blanks()
	n, err := strconv.ParseInt(string(digits), 10, 64)
	if len(digits) == 0 {
		p.failAt(brace, badBrace)
	} else if err != nil || n > math.MaxUint32 {
		p.fail("a count is too large")
	}
	return n
}

func (p *parser) atom() node {
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		return p.bracketNode()
	case '.':
		return node{op: opChar, class: p.dot()}
	case '^':
		return node{op: opLook, look: p.lineLook(textStart, lineStart, crlfStart)}
	case '$':
		return node{op: opLook, look: p.lineLook(textEnd, lineEnd, crlfEnd)}
	case '\\':
		switch e := p.escape(); {
		case e.look != 0:
			return node{op: opLook, look: e.look}
		case e.class != nil:
			return node{op: opChar, class: e.class}
		case e.isByte && p.ascii && e.char >= utf8.RuneSelf:
			p.fail(notText)
			return node{}
		default:
			return p.literal(e.char)
		}
	default:
		return p.literal(r)
	}
}

const notText = "with Unicode switched off by (?-u), it could match bytes that are not text"

func (p *parser) literal(r rune) node {
	if r < utf8.RuneSelf && !p.ascii {
		return node{op: opChar, class: asciiLiteral(r, p.fold)}
	}
	return node{op: opChar, class: newClass(p.folded(runeSet{{r, r}}))}
}

func (p *parser) dot() *class {
	switch {
	case p.ascii:
		p.fail(notText)
	case p.dotAll:
		return anyChar()
	case p.crlf:
		return notLineBreak()
	}
	return notNewline()
}

func (p *parser) lineLook(text, line, crlf look) look {
	switch {
	case !p.multiline:
		return text
	case p.crlf:
		return crlf
	}
	return line
}

const unclosedGroup = `a ( is never closed; write \( for the character itself`

func (p *parser) group() node {
	start, outer, capture := p.pos-1, p.flags, true
	p.skip()
	switch {
	case p.accept("?="), p.accept("?!"), p.accept("?<="), p.accept("?<!"):
		p.fail("look-ahead and look-behind, such as (?!...), are not supported")
	case p.accept("?P<"), p.accept("?<"):
		p.groupName()
	case p.accept("?"):
		if p.setFlags() {
			return node{op: opFlags}
		}
		capture = false
	}
	p.depth++
	p.nest(p.depth)
	n := p.wrap(opGroup, []node{p.alternation()})
	p.depth--
	if !p.accept(")") {
		p.failAt(start, unclosedGroup)
	}
	p.flags, n.capture = outer, capture
	return n
}

func (p *parser) groupName() {
	name, _, closed := strings.Cut(p.src[p.pos:], ">")
	valid := closed && name != ""
	for i, r := range name {
		later := strings.ContainsRune(".[]", r) || table("gc=n").has(r)
		valid = valid && (r == '_' || table("alphabetic").has(r) || i > 0 && later)
	}
	switch {
	case !valid:
		p.fail("a group's name must start with a letter, hold only letters, digits and _, and end with >")
	case p.names[name]:
		p.fail("two groups have the same name")
	default:
		if p.names == nil {
			p.names = map[string]bool{}
		}
		p.names[name] = true
		p.pos += len(name) + 1
	}
}

// setFlags reads what follows "(?", and reports whether it was a whole group such as (?i).
func (p *parser) setFlags() bool {
	start, on := p.pos, true
	for {
		seen := p.src[start:p.pos]
		r := p.next()
		if strings.ContainsRune(seen, r) {
			p.fail("a flag is given twice")
			return true
		}
		switch r {
		case ':', ')':
			if strings.HasSuffix(seen, "-") || seen == "" && r == ')' {
				p.fail("a flag is missing after (? or -")
			}
			return r == ')'
		case '-':
			on = false
		case 'i':
			p.fold = on
		case 'm':
			p.multiline = on
		case 's':
			p.dotAll = on
		case 'R':
			p.crlf = on
		case 'x':
			p.spaced = on
		case 'u':
			p.ascii = !on
		case 'U':
		case eof:
			p.failAt(start-2, unclosedGroup)
			return true
		default:
			p.fail("(? is followed by " + string(r) + ", which is not one of the flags i, m, s, R, U, u and x")
			return true
		}
	}
}
