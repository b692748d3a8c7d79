package programs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// pins gathers the words of a call that a later one must have too, to share its approval.
// Every option is one unless the catalog lists it as free, as leaving one out can be as grave as adding it.
type pins struct {
	*call
	with []string
	// unknown is true if such a word is known only when the command runs.
	unknown bool
}

func (p *pins) pin(words ...shell.Word) {
	joined := shell.Joined(words)
	p.with, p.unknown = append(p.with, joined.Text), p.unknown || !joined.Known()
}

func (p *pins) sorted() []string { return slices.Compact(slices.Sorted(slices.Values(p.with))) }

// generalize says which other calls are the same command with other arguments.
func (c *call) generalize(run *effect.Run, s start) {
	p := pins{call: c}
	command := []string{c.title}
	if s.head != nil {
		command[0], p.unknown = s.head.Text, !s.head.Known()
	}
	for _, w := range c.settings() {
		p.pin(w)
	}
	operands := s.operands
	understood := s.head == nil && c.Is&shell.Command == 0
	switch {
	case run.Script != "":
		if s.head == nil {
			command, operands = append(command, operands[0].Text), operands[1:]
		}
		p.arguments(p.options(s.args, operands), false)
	case c.hook() == "task":
		// The task comes first, and some runners take several.
		for i, w := range p.options(s.args, operands) {
			if i == 0 || catalog.Words("multi-task-runners").Has(c.name) || strings.Contains(c.title, "workspace") || c.name == "nx" {
				command, p.unknown = append(command, w.Text), p.unknown || !w.Known()
			} else {
				p.arguments([]shell.Word{w}, false)
			}
		}
	case understood && c.Is&^shell.Harmless == 0 && !c.puzzled:
		// All that its arguments do shows in its kinds and files.
	case c.hook() == "git-push":
		run.Push, run.FollowsBranch = p.push(p.options(s.args, operands))
	case c.hook() == "curl":
		run.Site = p.site(p.options(s.args, operands))
	case c.title == "gh api":
		for _, w := range p.options(s.args, operands) {
			endpoint, _, _ := strings.Cut(strings.TrimPrefix(w.Text, "/"), "?")
			command, p.unknown = append(command, withoutNumbers(endpoint)), p.unknown || !w.Known()
		}
	case understood && (!c.puzzled || len(c.Args) > 0 && c.Args[0].Name == "source"):
		p.arguments(p.options(s.args, operands), true)
	default:
		operands = p.options(s.args, operands)
		chosen := p.subCommand(operands)
		// Without a word that says what it does, other arguments could say anything.
		p.unknown = p.unknown || len(c.entries) < 2 && (chosen == 0 || operands[0].Numeric())
		if c.hook() == "python" {
			command, p.with = append(command, "-m"), slices.DeleteFunc(p.with, func(w string) bool { return w == "-m" })
		}
		for _, w := range operands[:chosen] {
			command, p.unknown = append(command, w.Text), p.unknown || !w.Known()
			file := c.path(w)
			run.Authored = run.Authored || strings.ContainsAny(w.Text, "./") && file != "" && c.origin(file) != effect.Untouched
		}
		p.arguments(operands[chosen:], false)
	}
	// What an unknown program is given to read may be its real instructions.
	instructed := s.stdin.HasContent && !understood && run.Script == "" || c.obeysInput(s, run.Script)
	if !p.unknown && !instructed {
		run.Command, run.With = strings.Join(command, " "), p.sorted()
	}
}

// maxSubCommand is how many words a sub-command that the catalog lacks may have.
const maxSubCommand = 4

// subCommand counts the operands that choose what the program does: the plain words up to a verb, and at least one.
func (p *pins) subCommand(operands []shell.Word) int {
	for i, w := range operands {
		if i == maxSubCommand || w.Text == "" || !shell.ConsistsOf(w.Text, "-_:") || shell.IsDigits(w.Text[:1]) {
			return max(i, 1)
		}
		if catalog.Words("verbs").Has(w.Text) {
			return i + 1
		}
	}
	return len(operands)
}

func (p *pins) listed(list, option string) bool {
	return catalog.Words(list).Has(p.name+":"+option) || catalog.Words(list).Has(option)
}

// options pins the options among the arguments, and gives the operands that are neither one nor the value of one.
func (p *pins) options(args, operands []shell.Word) (rest []shell.Word) {
	for _, f := range p.flags {
		p.flag(f)
	}
	for i := 0; i < len(args); i++ {
		w := args[i]
		isOperand := len(operands) > 0 && operands[0] == w
		if isOperand {
			operands = operands[1:]
		}
		name, _, attached := strings.Cut(w.Text, "=")
		switch {
		case len(w.Text) < 2 || w.Text[0] != '-' || w.Text == "--":
			if isOperand && w.Text != "--" {
				rest = append(rest, w)
			}
		case !isOperand && (!p.strange || p.knows(name)):
		case p.listed("free-options", name):
			p.text(w)
		case !attached && i+1 < len(args) && len(operands) > 0 && operands[0] == args[i+1] && !strings.HasPrefix(args[i+1].Text, "-"):
			// Nothing says whether this option takes the next word.
			p.pin(w, operands[0])
			i, operands = i+1, operands[1:]
		default:
			p.pin(w)
		}
	}
	// What a hook or a sub-command has moved cannot be told apart, so all of it counts.
	for _, w := range operands {
		p.pin(w)
	}
	return rest
}

func (p *pins) knows(option string) bool {
	return slices.ContainsFunc(p.flags, func(f flag) bool { return f.owner.Flag(option) == f.Flag })
}

var (
	// choice matches a field whose value is one word, such as event=APPROVE, and so says what the request does.
	choice = regexp.MustCompile(`^[^=]+=[A-Za-z_-]+$`)
	// steeringHeader matches the headers that change a request's method or where it goes.
	steeringHeader = regexp.MustCompile(`(?i)^\s*(?:host|[\w-]*(?:method|forward|url)[\w-]*)\s*:`)
)

func (p *pins) flag(f flag) {
	value, name := shell.Joined(f.values), shell.Literal(f.Name)
	key, _, _ := strings.Cut(value.Text, "=")
	switch {
	case len(f.Values) == 1 && f.Values[0].Name == "cd", value.Text == "/dev/null":
	case strings.HasPrefix(value.Text, "@") || strings.HasPrefix(value.Text, key+"=@"): // a file to send
		p.pin(name, value)
	case p.title == "gh api" && (f.Name == "-f" || f.Name == "-F"):
		if p.text(value); key == "query" {
			p.pin(value.With("names: " + namesIn(value.Text[len(key):])))
		} else if choice.MatchString(value.Text) && !catalog.Words("text-fields").Has(key) {
			p.pin(value.With("field " + value.Text))
		} else {
			p.pin(value.With("field " + key))
		}
	case p.hook() == "curl" && (f.Name == "-H" && steeringHeader.MatchString(value.Text) || f.Name == "-w" && strings.Contains(value.Text, "%output")):
		p.pin(name, value)
	case p.listed("data-options", f.Name):
		p.text(value)
		p.with, p.unknown = append(p.with, "data"), p.unknown || strings.HasPrefix(value.Text, shell.Gap)
	case p.listed("free-options", f.Name):
		p.text(value)
	case strings.HasSuffix(f.Name, "*") || f.Name == "-#":
		// The catalog knows only its start, so the words of the call must tell.
		for _, w := range p.rest {
			if strings.HasPrefix(w.Text, strings.TrimRight(f.Name, "*#")) {
				p.pin(w)
			}
		}
	default:
		p.pin(append([]shell.Word{name}, f.values...)...)
	}
}

// text accepts a word that may differ, unless it may hold a credential or become more words.
func (p *pins) text(w shell.Word) {
	p.unknown = p.unknown || w.Doubt&(shell.Private|shell.Split) != 0 && !w.Numeric() || w.Files != nil
}

// arguments pins those that name another machine, a live system, a drastic act or a place
// outside the project. For a program that is not understood it also pins what may be a command.
func (p *pins) arguments(words []shell.Word, understood bool) {
	online := p.Is&shell.Network != 0
	for i, w := range words {
		file := p.path(w)
		switch {
		case w.Numeric():
		case !understood && catalog.Program(w.Text) != nil && !catalog.Words("verbs").Has(w.Text):
			p.pin(words[i:]...)
			return
		case !w.Known(), p.hook() == "remote-copy", isAlarming(w.Text), address.MatchString(w.Text),
			online && strings.ContainsAny(w.Text, ":/") && !strings.HasPrefix(w.Text, "@"),
			!understood && (online && strings.Contains(w.Text, ".") || !shell.ConsistsOf(w.Text, "-_./:,+")),
			!p.InProject(file) && !p.InAny(file, p.Env.Temp):
			p.pin(w)
		}
	}
}

var address = regexp.MustCompile(`://|\w@[a-zA-Z][\w-]*[.:]|\b\d+\.\d+\.\d+\.\d+\b`)

func isAlarming(word string) bool {
	return slices.ContainsFunc(nameWords(word), catalog.Words("alarming-words").Has)
}

// push words the branches and the remote of a push. A refspec that renames or forces stays as it is written.
func (p *pins) push(operands []shell.Word) (words string, followsBranch bool) {
	repo, remote := p.Facts.Repo(p.st.Dir), p.pushRemote()
	if len(operands) > 0 {
		remote, operands = operands[0], operands[1:]
	}
	followsBranch = len(operands) == 0
	var branches []string
	for _, w := range p.pushSpecs(remote, operands) {
		branch := strings.TrimPrefix(w.Text, "refs/heads/")
		if from, _, _ := strings.Cut(strings.TrimPrefix(branch, "+"), ":"); from == "HEAD" || from == "@" {
			branch = strings.Replace(branch, from, repo.Branch, 1)
			p.unknown, followsBranch = p.unknown || repo.Branch == "", true
		}
		branches, p.unknown = append(branches, branch), p.unknown || !w.Known()
	}
	p.unknown = p.unknown || !remote.Known()
	url := cmp.Or(repo.Remotes[remote.Text], remote.Text)
	where := cmp.Or(repository(url), url)
	if url != remote.Text {
		where = remote.Text + " (" + where + ")"
	}
	slices.Sort(branches)
	return strings.Join(branches, ", ") + " to " + where, followsBranch
}

// site gives the one server that the addresses name, with its scheme and port. Several are pinned instead.
func (p *pins) site(addresses []shell.Word) string {
	var sites []string
	for _, w := range addresses {
		scheme, rest, ok := strings.Cut(w.Text, "://")
		if !ok {
			scheme, rest = "http", w.Text
		}
		server := rest[:strings.IndexAny(rest+"/", "/?#")]
		p.text(w)
		p.unknown = p.unknown || server == "" || !shell.ConsistsOf(server, "-_.:") || !strings.HasPrefix(scheme, "http")
		sites = append(sites, strings.ToLower(scheme+"://"+server))
	}
	if sites = slices.Compact(sites); len(sites) == 1 {
		return sites[0]
	}
	p.with = append(p.with, sites...)
	return ""
}

// withoutNumbers puts a star for each number in an endpoint, after the owner and the name of a repository.
func withoutNumbers(endpoint string) string {
	segments := strings.Split(endpoint, "/")
	for i := 3; i < len(segments); i++ {
		if shell.IsDigits(segments[i]) {
			segments[i] = "*"
		}
	}
	return strings.Join(segments, "/")
}

var (
	graphText = regexp.MustCompile(`"[^"]*"|\w+\s*:`)
	graphName = regexp.MustCompile(`[A-Za-z_\x00][\w\x00]*`)
)

// namesIn lists the names that a GraphQL document uses, which say what it does, without its labels and values.
// A document in which strings cannot be told by their quotes stays whole.
func namesIn(document string) string {
	if strings.ContainsAny(document, `#\`) || strings.Contains(document, `"""`) {
		return document
	}
	names := graphName.FindAllString(graphText.ReplaceAllString(document, " "), -1)
	seen := map[string]bool{}
	return strings.Join(slices.DeleteFunc(names, func(name string) bool {
		repeat := seen[name]
		seen[name] = true
		return repeat
	}), " ")
}
