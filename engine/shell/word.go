package shell

import "strings"

// Gap stands in a word for text that is known only when the command runs. No shell word can hold it.
const Gap = "\x00"

// Doubt says what the gaps of a word may hold. With none set they hold digits.
type Doubt uint8

// The doubts.
const (
	Token   Doubt = 1 << iota // a name without spaces or a leading dash, such as a commit or branch
	Wild                      // any text
	Split                     // unquoted, so it may become several words or none
	Private                   // taken from the environment, so it may be a credential
	Filler                    // marks an end of a list of files, see [Listed]
)

// Word is an argument after expansion.
type Word struct {
	Text string
	// Raw is the source that the word came from.
	Raw   string
	Doubt Doubt
	// Files, if not nil, makes the word stand for any files that a search finds beneath Text.
	Files *FileSet
	// FoundBy is the search that found the file, if one did.
	FoundBy *FileSet
}

// Literal is a word that is known in full.
func Literal(s string) Word { return Word{Text: s, Raw: s} }

// Unknown is a word of which nothing is known but d.
func Unknown(d Doubt) Word { return Word{Text: Gap, Raw: "…", Doubt: d} }

// Known reports whether the word is one text without gaps.
func (w Word) Known() bool { return w.Files == nil && !strings.Contains(w.Text, Gap) }

// Numeric reports whether arithmetic can take the word without evaluating it as code.
func (w Word) Numeric() bool {
	return w.Files == nil && w.Doubt&(Token|Wild|Filler) == 0 && strings.Trim(strings.TrimPrefix(w.Text, "-"), "0123456789"+Gap) == ""
}

// IsFiller reports whether the word only marks an end of a list of files.
func (w Word) IsFiller() bool { return w.Doubt&Filler != 0 && w.Text == Gap }

// Listed makes arguments of files of which any may be missing. A filler at each end is
// skipped where any number of files may stand, and is unknown where the position matters.
func Listed(names []Word) []Word {
	end := Unknown(Filler | Split)
	return append(append([]Word{end}, names...), end)
}

// MayBeFlag reports whether the word could turn out to be, or to bring along, an option.
func (w Word) MayBeFlag() bool {
	return w.Doubt&Wild != 0 && (w.Doubt&Split != 0 || strings.HasPrefix(w.Text, Gap))
}

// With gives a piece of the word, such as the value of a flag.
func (w Word) With(s string) Word {
	if w.Known() {
		return Word{Text: s, Raw: s}
	}
	w.Text = s
	return w
}

// Shown is the word's value, or its source where the value is unknown.
func (w Word) Shown() string {
	if strings.Contains(w.Text, Gap) {
		return w.Raw
	}
	return w.Text
}

// Joined is the text that eval, ssh and watch make of their arguments.
func Joined(words []Word) Word {
	var all Word
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i], all.Doubt = w.Text, all.Doubt|w.Doubt
		if w.Files != nil {
			texts[i], all.Doubt = Gap, all.Doubt|Wild
		}
	}
	all.Text = strings.Join(texts, " ")
	all.Raw = strings.ReplaceAll(all.Text, Gap, "…")
	return all
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// ConsistsOf reports whether s is made of letters, digits and the extra characters alone.
func ConsistsOf(s, extra string) bool {
	for i := range len(s) {
		c := s[i]
		if (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && strings.IndexByte(extra, c) < 0 {
			return false
		}
	}
	return true
}

// IsDigits reports whether s is one or more digits.
func IsDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
