package programs

import (
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"chaperone/engine/effect"
	"chaperone/engine/programs/dialect"
	"chaperone/engine/shell"
)

// foreignHook judges a call of a shell that is not a POSIX one: the script in its arguments, in a file or on its input.
func foreignHook(c *call) {
	args := c.take()
	var scripts []shell.Word
	switch dialect.Named(c.name) {
	case dialect.PowerShell:
		scripts = c.powerShellScripts(args)
	case dialect.Cmd:
		scripts = cmdScripts(args)
	case dialect.Fish:
		scripts = c.fishScripts(args)
	default:
		scripts = []shell.Word{shell.Joined(args)}
	}
	if c.stdin.HasContent {
		scripts = append(scripts, c.stdin.Content)
	}
	if c.Online && c.stdin.Open {
		c.Part.Note("The script may come from the network.")
	}
	for _, w := range scripts {
		c.foreignText(w.Text, c.name, c.st)
	}
}

// powerShellScripts follows the options, of which any start will do, up to the one that takes the rest.
func (c *call) powerShellScripts(args []shell.Word) []shell.Word {
	for ; len(args) > 0; args = args[1:] {
		name := strings.ToLower(strings.TrimLeft(args[0].Text, "-/"))
		is := func(options ...string) bool {
			return slices.ContainsFunc(options, func(option string) bool { return strings.HasPrefix(option, name) })
		}
		switch isOption := len(name) < len(args[0].Text) && shell.ConsistsOf(name, ""); {
		case !isOption && (c.name == "powershell" || strings.Contains(args[0].Text, " ")):
			return []shell.Word{shell.Joined(args)}
		case !isOption:
			c.foreignFile(args[0], args[1:], c.name)
			return nil
		case len(args) == 1 || name == "" || name == "i":
		case is("commandwithargs", "cwa"):
			return []shell.Word{shell.Joined(args[1:])}
		case is("file"):
			c.foreignFile(args[1], args[2:], c.name)
			return nil
		case is("encodedcommand", "ec"):
			data, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(args[1].Text), ""))
			return []shell.Word{shell.Literal(fromUTF16(string(data)))}
		case is("windowstyle", "executionpolicy", "ep", "outputformat", "of", "inputformat", "if", "version", "configurationname", "settingsfile", "psconsolefile"):
			args = args[1:]
		case is("workingdirectory", "wd"):
			c.chdir(args[1])
			args = args[1:]
		}
	}
	return nil
}

func fromUTF16(data string) string {
	// What cannot be decoded becomes U+FFFD, so there is no error.
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().String(data)
	return text
}

// Git Bash needs the slash doubled.
var cmdRunOption = regexp.MustCompile(`^(?i)(?:/?/[a-z](?::\w+)?)*?/?/[ckr]`)

func cmdScripts(args []shell.Word) []shell.Word {
	for i, w := range args {
		option := cmdRunOption.FindString(w.Text)
		if option == "" {
			continue
		}
		words := slices.Clone(args[i:])
		if words[0].Text = w.Text[len(option):]; words[0].Text == "" {
			words = words[1:]
		}
		for j := range words {
			// The caller puts quotes around an argument with a space, and cmd takes those of a lone one off again.
			if len(words) > 1 && strings.Contains(words[j].Text, " ") {
				words[j].Text = `"` + words[j].Text + `"`
			}
		}
		return []shell.Word{shell.Joined(words)}
	}
	return nil
}

var fishRunOption = regexp.MustCompile(`^(?s)(?:-[ilnNP]*[cC]|--command=?|--init-command=?)(.*)`)

func (c *call) fishScripts(args []shell.Word) (scripts []shell.Word) {
	for ; len(args) > 0; args = args[1:] {
		switch m := fishRunOption.FindStringSubmatch(args[0].Text); {
		case m != nil && m[1] != "":
			scripts = append(scripts, args[0].With(m[1]))
		case m != nil && len(args) > 1:
			scripts, args = append(scripts, args[1]), args[1:]
		case strings.HasPrefix(args[0].Text, "-"):
		case len(scripts) == 0 && c.Exists(c.path(args[0])):
			c.foreignFile(args[0], args[1:], c.name)
			return nil
		default:
			c.mention(args[0], c.st.Dir)
		}
	}
	return scripts
}

// foreignFile judges a script file of another shell. One that the agent wrote is read.
func (c *call) foreignFile(w shell.Word, args []shell.Word, name string) {
	w = w.With(strings.ReplaceAll(w.Text, `\`, "/"))
	for _, arg := range args {
		c.mention(arg, c.st.Dir)
	}
	c.Part.Add(shell.Command, "runs "+c.Show(w))
	if p := c.file(effect.OpRead, w); p != "" && !c.trust(p, "the script") {
		text, _ := c.codeIn(p)
		if strings.HasPrefix(text, "\xff\xfe") {
			text = fromUTF16(text)
		}
		c.inFile(p+"\n"+c.st.Dir, func() { c.foreignText(text, name, c.st) })
	}
}

// shellOfScript names the shell that runs a file by its extension, or gives "".
func shellOfScript(file string) string {
	return map[string]string{".ps1": "pwsh", ".bat": "cmd", ".cmd": "cmd", ".fish": "fish"}[strings.ToLower(path.Ext(file))]
}

// forfilesHook opens the command that forfiles runs for each file.
func forfilesHook(c *call) {
	if i := slices.IndexFunc(c.operands, func(w shell.Word) bool { return strings.EqualFold(w.Text, "/c") }); i >= 0 && i+1 < len(c.operands) {
		c.foreignText(strings.ReplaceAll(c.operands[i+1].Text, "@", shell.Gap), "cmd", c.st)
	}
}
