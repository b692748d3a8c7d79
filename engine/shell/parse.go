package shell

import (
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// parse gives the tree of shell text. No walk changes a tree.
func (a *analyzer) parse(src string) (*syntax.File, error) {
	if file := a.memory.plain.parse(src); file != nil {
		return file, nil
	}
	return parseAny(src)
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.Variant(syntax.LangBash)) }}

func parseAny(src string) (*syntax.File, error) {
	p := parsers.Get().(*syntax.Parser)
	defer parsers.Put(p)
	return p.Parse(strings.NewReader(src), "")
}

// plainParser reads the commonest lines, such as `go test ./... 2>&1 | tail -5 && echo "done"`: commands
// joined by |, && and ||, with spaces between all words and nothing to substitute. It builds the very
// tree that [parseAny] would, which FuzzPlainParser checks, in a fifth of the time and without garbage.
type plainParser struct {
	src string
	// at is the start of the next word.
	at int

	files     stock[syntax.File]
	stmts     stock[plainStmt]
	words     stock[plainWord]
	args      stock[*syntax.Word]
	redirects stock[syntax.Redirect]
}

// plainStmt holds a statement with the nodes that it may point to.
type plainStmt struct {
	stmt      syntax.Stmt
	call      syntax.CallExpr
	binary    syntax.BinaryCmd
	self      [1]*syntax.Stmt
	redirects [2]*syntax.Redirect
}

// plainWord holds a word with the nodes that it may point to.
type plainWord struct {
	word         syntax.Word
	lit          syntax.Lit
	single       syntax.SglQuoted
	double       syntax.DblQuoted
	outer, inner [1]syntax.WordPart
}

func newPlainParser() plainParser {
	return plainParser{
		files: make(stock[syntax.File], 0, 8), stmts: make(stock[plainStmt], 0, 16), words: make(stock[plainWord], 0, 64),
		args: make(stock[*syntax.Word], 0, 64), redirects: make(stock[syntax.Redirect], 0, 8),
	}
}

func (p *plainParser) reset() {
	p.src = ""
	p.files.reset()
	p.stmts.reset()
	p.words.reset()
	p.args.reset()
	p.redirects.reset()
}

// maxPlain keeps a plain line far from the full parser's limits on columns and nesting.
const maxPlain = 400

// parse returns nil for a line that is not plain.
func (p *plainParser) parse(src string) *syntax.File {
	if len(src) > maxPlain || strings.ContainsFunc(src, func(r rune) bool { return r < ' ' || r > '~' || r == '$' || r == '`' || r == '\\' }) {
		return nil
	}
	p.src, p.at = src, 0
	s := p.chain(false)
	if s == nil || p.at < len(src) {
		return nil
	}
	file := p.files.one()
	s.self[0] = &s.stmt
	file.Stmts = s.self[:]
	return file
}

// chain reads commands joined by pipes, or else pipelines joined by && and ||.
func (p *plainParser) chain(pipes bool) *plainStmt {
	link := func() *plainStmt {
		if pipes {
			return p.command()
		}
		return p.chain(true)
	}
	left := link()
	for left != nil {
		op, at := syntax.Pipe, p.pos(0)
		switch {
		case pipes && p.accept("| "):
		case !pipes && p.accept("&& "):
			op = syntax.AndStmt
		case !pipes && p.accept("|| "):
			op = syntax.OrStmt
		default:
			return left
		}
		right := link()
		if right == nil {
			return nil
		}
		both := p.stmts.one()
		both.binary = syntax.BinaryCmd{OpPos: at, Op: op, X: &left.stmt, Y: &right.stmt}
		both.stmt.Position, both.stmt.Cmd = left.stmt.Position, &both.binary
		left = both
	}
	return nil
}

func (p *plainParser) command() *plainStmt {
	if name := p.src[p.at:][:p.bareLen()]; name == "" || name == "2" || strings.Contains(name, "=") || startsClause(name) {
		return nil
	}
	s := p.stmts.one()
	s.stmt.Position, s.stmt.Cmd = p.pos(0), &s.call
	args := make([]*syntax.Word, 0, 16)
	for p.at < len(p.src) && p.src[p.at] != '|' && p.src[p.at] != '&' {
		if rest := p.src[p.at:]; strings.HasPrefix(rest, "2>") || rest[0] == '>' {
			r := p.redirect()
			if r == nil || len(s.stmt.Redirs) == len(s.redirects) {
				return nil
			}
			s.stmt.Redirs = append(s.redirects[:len(s.stmt.Redirs)], r)
		} else if w := p.word(); w != nil {
			args = append(args, w)
		} else {
			return nil
		}
	}
	s.call.Args = append(p.args.room(len(args)), args...)
	return s
}

func startsClause(name string) bool {
	switch name {
	case "declare", "elif", "export", "let", "local", "nameref", "readonly", "typeset":
		return true
	}
	return syntax.IsKeyword(name)
}

// redirect reads > or >& with its target, and the 2 before it.
func (p *plainParser) redirect() *syntax.Redirect {
	r := p.redirects.one()
	if p.src[p.at] == '2' {
		r.N = p.literal(p.words.one(), 1)
	}
	r.Op, r.OpPos = syntax.RdrOut, p.pos(0)
	if p.accept(">&") {
		r.Op = syntax.DplOut
	} else if !p.accept("> ") {
		p.at++
	}
	if r.Word = p.word(); r.Word == nil {
		return nil
	}
	return r
}

// word reads a word that is bare or quoted as a whole, and the space after it.
func (p *plainParser) word() *syntax.Word {
	if p.at == len(p.src) {
		return nil
	}
	w, left, quote := p.words.one(), p.pos(0), p.src[p.at]
	if n := p.bareLen(); n > 0 {
		w.outer[0] = p.literal(w, n)
	} else if n = strings.IndexByte(p.src[p.at+1:], quote); n <= 0 || quote != '"' && quote != '\'' {
		return nil
	} else {
		p.at++
		w.inner[0] = p.literal(w, n)
		if quote == '"' {
			w.double, w.outer[0] = syntax.DblQuoted{Left: left, Right: p.pos(0), Parts: w.inner[:]}, &w.double
		} else {
			w.single, w.outer[0] = syntax.SglQuoted{Left: left, Right: p.pos(0), Value: w.lit.Value}, &w.single
		}
		p.at++
	}
	if p.at < len(p.src) && !p.accept(" ") {
		return nil
	}
	w.word.Parts = w.outer[:]
	return &w.word
}

func (p *plainParser) literal(w *plainWord, n int) *syntax.Lit {
	w.lit = syntax.Lit{ValuePos: p.pos(0), ValueEnd: p.pos(n), Value: p.src[p.at : p.at+n]}
	p.at += n
	return &w.lit
}

// bareLen counts the characters ahead that need no quotes.
func (p *plainParser) bareLen() int {
	for i := p.at; i < len(p.src); i++ {
		// From * to : stand the digits and * + , - . / :
		if c := p.src[i]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '*' || c > ':') && c != '_' && c != '=' && c != '~' && c != '@' && c != '%' {
			return i - p.at
		}
	}
	return len(p.src) - p.at
}

func (p *plainParser) accept(text string) bool {
	found := strings.HasPrefix(p.src[p.at:], text)
	if found {
		p.at += len(text)
	}
	return found
}

func (p *plainParser) pos(ahead int) syntax.Pos {
	offset := uint(p.at + ahead)
	return syntax.NewPos(offset, 1, offset+1)
}
