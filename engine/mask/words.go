package mask

import (
	"path"
	"slices"
	"strings"
)

// Commands are also met in prose, in JSON and in each other's quotes, where the
// shell's parser cannot be used. So words are found from any point of a text.

// word is one word of a command. Its text is without quotes, and ends where a quote does.
type word struct {
	span
	text string
}

const (
	mostWords      = 100
	longestCommand = 4096
)

func (t *text) word(start, end int) word {
	text := strings.TrimLeft(t.s[start:end], `\"'`)
	if n := strings.IndexAny(text, `"'`); n >= 0 {
		text = strings.TrimSuffix(text[:n], `\`)
	}
	return word{span{start, end}, text}
}

// words splits the simple command that starts at i, and gives its end. It leaves out redirections.
func (t *text) words(i int) (words []word, end int) {
	s := t.s[:min(len(t.s), i+longestCommand)]
	start, redirected := i, false
	for len(words) < mostWords {
		for i < len(s) && (s[i] == ' ' || s[i] == '\t' || strings.HasPrefix(s[i:], "\\\n") || s[i] == '\n' && i > 0 && s[i-1] == '\\') {
			i++
		}
		end := wordEndAt(s, i)
		if end == i {
			break
		}
		target := strings.TrimLeft(s[i:end], "0123456789&")
		redirects := strings.IndexAny(target, "<>") == 0
		if !redirects && !redirected {
			words = append(words, t.word(i, end))
		}
		i, redirected = end, redirects && strings.Trim(target, "<>-") == ""
	}
	t.split += i - start
	return words, i
}

// exhausted reports whether the text has been split into words many times over, as
// only one made of programs' names can be. The search for arguments then ends.
func (t *text) exhausted() bool { return t.split > 3*len(t.s)+16*longestCommand }

func wordEndAt(s string, i int) int {
	for start := i; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			if i++; i < len(s) && s[i] == '\n' {
				return i - 1
			}
		case c == '\'' || c == '"' || c == '`' || c == '(' && i > start:
			n := closing(s[i+1:], c)
			if n < 0 { // it ends the string that the command stands in
				return i
			}
			i += n + 1
		case c == '&' && (i > start && s[i-1] == '>' || strings.HasPrefix(s[i:], "&>")):
		case strings.IndexByte(" \t\r\n;|&()", c) >= 0:
			return i
		}
	}
	return len(s)
}

func closing(s string, opener byte) int {
	if opener == '(' {
		return strings.IndexByte(s, ')')
	}
	for i := 0; i < len(s); i++ {
		if s[i] == opener {
			return i
		}
		if s[i] == '\\' && opener == '"' {
			i++
		}
	}
	return -1
}

// commandAround splits the simple command that i lies in.
func (t *text) commandAround(i int) (words []word, end int) {
	from := max(0, i-longestCommand/8)
	before := strings.ReplaceAll(t.s[from:i], "\\\n", "  ")
	return t.words(from + strings.LastIndexAny(before, ";|&\n(") + 1)
}

func programName(w word) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(w.text, `\`, "/"))), ".exe")
}

var (
	shells = strings.Fields("sh bash zsh dash ksh fish")
	// wrappers maps a program that runs another to its options that take a value.
	wrappers = map[string]string{
		"sudo": "u p g h C D", "doas": "u", "env": "u C", "exec": "a", "eval": "", "command": "", "nohup": "", "time": "", "nice": "n",
		"timeout": "s k", "watch": "n", "setsid": "", "npx": "p", "sshpass": "p f", "ssh": "p i o l J F",
	}
	// Before the program, these wrappers take one operand of their own.
	wrappersWithOperand = []string{"timeout", "ssh"}
)

// unwrap parts a command into what comes before the program that does the work,
// and that program with its arguments. It follows sudo, ssh, sh -c and the like.
func (t *text) unwrap(words []word) (before, command []word) {
	wrapper, operandDue := "", false
	for len(words) > 0 && len(before) < mostWords {
		w, skip := words[0], 1
		name := programName(w)
		_, wraps := wrappers[name]
		variable, _, assigns := strings.Cut(w.text, "=")
		switch {
		case wrapper != "" && strings.HasPrefix(w.text, "-"):
			if !strings.HasPrefix(w.text, "--") && slices.Contains(strings.Fields(wrappers[wrapper]), w.text[len(w.text)-1:]) {
				skip = min(2, len(words))
			}
		case operandDue:
			operandDue = false
		case wrapper != "" && strings.Contains(w.text, " ") && strings.IndexAny(t.s[w.start:w.end], `"'`) == 0:
			words, _ = t.words(w.start + 1)
			continue
		case assigns && !strings.ContainsAny(variable, "-/ "):
		case wraps || slices.Contains(shells, name) && len(words) > 2 && hasLetter(words[1].text, 'c'):
			wrapper, operandDue = name, slices.Contains(wrappersWithOperand, name)
		default:
			return before, words
		}
		before, words = append(before, words[:skip]...), words[skip:]
	}
	return before, words
}

// hasLetter reports whether an argument is a group of short options with the letter in it.
func hasLetter(argument string, letter byte) bool {
	return len(argument) > 1 && argument[0] == '-' && argument[1] != '-' && strings.IndexByte(argument, letter) > 0
}

func hasAny(words []word, texts ...string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return slices.Contains(texts, w.text) })
}
