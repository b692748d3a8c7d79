package rustregex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escaped is what a backslash starts: an assertion, a class or else a character.
type escaped struct {
	look  look
	class *class
	char  rune
	// isByte marks the form \xFF, which is a byte where Unicode is switched off.
	isByte bool
}

// escape reads what follows a backslash.
func (p *parser) escape() escaped {
	start := p.pos - 1
	r := p.next()
	if i := strings.IndexRune("aftnrv", r); i >= 0 {
		return escaped{char: rune("\a\f\t\n\r\v"[i])}
	}
	switch r {
	case eof:
		p.failAt(start, `it ends in a lone \; write \\ for the character itself`)
	case 'x', 'u', 'U':
		return p.hex(r)
	case 'p', 'P':
		return escaped{class: p.property(r == 'P')}
	case 'd', 's', 'w', 'D', 'S', 'W':
		return escaped{class: p.perl(r)}
	case 'A':
		return escaped{look: textStart}
	case 'z':
		return escaped{look: textEnd}
	case 'b':
		return p.wordLook(p.boundary())
	case 'B':
		return p.wordLook(notBoundary)
	case '<':
		return p.wordLook(wordStart)
	case '>':
		return p.wordLook(wordEnd)
	default:
		switch {
		case '0' <= r && r <= '9':
			p.fail(`back-references and octal codes, such as \` + string(r) + ", are not supported")
		case r >= utf8.RuneSelf || unicode.IsLetter(r):
			p.failAt(start, `\`+string(r)+` has no meaning; write \\ for a backslash`)
		default:
			return escaped{char: r}
		}
	}
	return escaped{}
}

func (p *parser) wordLook(l look) escaped {
	if p.ascii {
		l |= asciiWords
	}
	return escaped{look: l}
}

// boundary reads the rest of \b{start} and its like. Any other brace is a count.
func (p *parser) boundary() look {
	start := p.pos
	if !p.accept("{") {
		return boundary
	}
	var name []byte
	for r := p.skip(); r == '-' || 0 < r && r < utf8.RuneSelf && unicode.IsLetter(r); r = p.skip() {
		name = append(name, byte(p.next()))
	}
	if len(name) == 0 {
		p.pos = start
		return boundary
	}
	l, ok := map[string]look{"start": wordStart, "end": wordEnd, "start-half": noWordBefore, "end-half": noWordAfter}[string(name)]
	if !ok || !p.accept("}") {
		p.fail(`\b{ must be followed by start}, end}, start-half} or end-half}`)
	}
	return l
}

// braced reads up to a closing brace.
func (p *parser) braced() (string, bool) {
	var text []rune
	for r := p.skip(); r != '}' && r != eof; r = p.skip() {
		text = append(text, p.next())
	}
	return string(text), p.accept("}")
}

func (p *parser) hex(kind rune) escaped {
	start, digits, whole := p.pos-2, "", true
	p.skip()
	braced := p.accept("{")
	if braced {
		digits, whole = p.braced()
	} else {
		for range 2 << strings.IndexRune("xuU", kind) {
			p.skip()
			digits += string(p.next())
		}
	}
	p.skip()
	code, err := strconv.ParseUint(digits, 16, 31)
	if err != nil || !whole || !utf8.ValidRune(rune(code)) {
		p.failAt(start, `\`+string(kind)+` must be followed by a character's code in hexadecimal; write \\ for a backslash`)
		return escaped{}
	}
	return escaped{char: rune(code), isByte: kind == 'x' && !braced}
}

func (p *parser) perl(r rune) *class {
	if !p.ascii {
		return perlClasses[r]()
	}
	if unicode.IsUpper(r) {
		p.fail(notText)
	}
	return newClass(posixClasses[map[rune]string{'d': "digit", 's': "space", 'w': "word"}[r]])
}

// property reads the rest of \pL, \p{Greek} or \p{sc!=Greek}.
func (p *parser) property(negated bool) *class {
	start, query, whole := p.pos-2, "", true
	if p.skip(); p.accept("{") {
		query, whole = p.braced()
	} else {
		query = string(p.next())
		p.skip()
	}
	set, unequal, known := lookUpProperty(query)
	if !whole || !known {
		p.failAt(start, `\p must name a Unicode class, such as \p{Greek}; write \\ for a backslash`)
	} else if p.ascii {
		p.fail("a Unicode class stands where (?-u) has switched Unicode off")
	}
	return newClass(p.finish(set, negated != unequal))
}
