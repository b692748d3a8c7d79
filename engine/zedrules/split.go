package zedrules

// Validation is Zed's opinion of a command line's syntax.
type Validation string

// The opinions. Zed refuses all but Safe, unless it is set to allow everything.
const (
	Safe        Validation = "safe"
	Unsafe      Validation = "unsafe"      // it holds a variable, arithmetic or a substitution
	Unsupported Validation = "unsupported" // Zed cannot parse it
	TooComplex  Validation = "too-complex" // it nests too deeply to tell
)

// Line is a command line as Zed splits it.
type Line struct {
	// Commands holds the sub-commands and redirects that rules are matched against.
	Commands []string
	// OK is false where Zed cannot split the line. Commands is then empty.
	OK         bool
	Validation Validation
}

// Split splits a command line as Zed does, in time linear in its length.
//
// Zed's grammar is near to bash's but not the same, and its verdict turns on the
// differences: it takes "( (ls) )" for arithmetic, and a heredoc for one word.
// So this follows Zed's grammar and not a shell's. It says what Zed will do with
// a line, never what the line will do.
//
// One difference is known. Zed garbles a substitution that follows a heredoc's
// "<<END" on the same line, and may then pass it; here it is Unsafe.
func Split(command string) Line { return Version{}.Split(command) }

// Split is [Split] as this release does it.
func (v Version) Split(command string) Line {
	b := budgetFor(command)
	s := splitter{budget: &b, version: v}
	switch parsed := s.line(command); {
	case b.spent():
		return Line{Validation: TooComplex}
	case !parsed:
		return Line{Validation: Unsupported}
	}
	line := Line{Validation: Safe}
	if !s.unsplittable {
		line.Commands, line.OK = s.commands, true
	}
	if s.unsafe {
		line.Validation = Unsafe
	} else if s.unreadable {
		line.Validation = Unsupported
	}
	return line
}

// splitter parses one line, or one substitution's body, and gathers its entries on the way.
type splitter struct {
	budget  *budget
	version Version
	tokens  []token
	pos     int
	// failed is set at a syntax error, which also ends the tokens.
	failed bool

	commands     []string
	unsplittable bool
	unsafe       bool
	unreadable   bool
}

func (s *splitter) line(src string) bool {
	var ok bool
	if s.tokens, ok = tokenize(src, s.budget, s.tokens); !ok {
		return false
	}
	s.list()
	return !s.failed && s.pos == len(s.tokens)
}

// read takes in a word: it validates it and gathers the commands nested in it.
func (s *splitter) read(src string) word {
	w, ok := readWord(src, s.budget)
	if !ok {
		s.unreadable, s.unsplittable = true, true
	}
	s.unsafe = s.unsafe || w.expands
	for _, body := range w.nested {
		inner := splitter{budget: s.budget, version: s.version, commands: s.commands}
		parsed := s.budget.enter() && inner.line(body)
		s.budget.leave()
		s.commands = inner.commands
		s.unsplittable = s.unsplittable || !parsed || inner.unsplittable
		s.unsafe = s.unsafe || parsed
		s.unreadable = s.unreadable || !parsed
	}
	return w
}

// validate takes in a word in which Zed looks for no commands.
func (s *splitter) validate(src string) {
	count, unsplittable := len(s.commands), s.unsplittable
	s.read(src)
	s.commands, s.unsplittable = s.commands[:count], unsplittable
}
