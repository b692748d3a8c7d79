package script

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// Calls is what inline Python, JavaScript, Ruby, Perl or PHP plainly does. Code can hide
// any of it, so this only ever adds to what a command is taken to do.
type Calls struct {
	// Deletes are paths, with "" for one that is computed. Runs are shell commands.
	Deletes, Runs []string
	Online        bool
}

// A name stands for itself and for any dotted name that ends with it.
var (
	deleting = []string{
		"rmtree", "os.remove", "removedirs", "unlink", "unlinkSync", "rmSync", "rmdirSync", "fs.rm", "promises.rm", "Deno.remove",
		"rm_rf", "rm_r", "FileUtils.rm", "FileUtils.rm_f", "File.delete", "remove_tree",
	}
	running = []string{
		"system", "popen", "Popen", "execSync", "shell_exec", "passthru", "check_output", "check_call", "getoutput", "subprocess.run", "subprocess.call",
		"execaCommand", "execaCommandSync",
	}
	// starting take a program and then a list of its arguments.
	starting   = []string{"spawn", "spawnSync", "execFile", "execFileSync", "execa", "execaSync"}
	connecting = []string{
		"urlopen", "urlretrieve", "create_connection", "HTTPConnection", "HTTPSConnection", "smtplib.SMTP", "smtplib.SMTP_SSL", "ftplib.FTP",
		"boto3.client", "boto3.resource", "curl_exec", "fsockopen", "URI.open", "net.connect", "WebSocket", "S3Client", "Octokit",
	}
	clients = []string{"requests", "httpx", "axios", "http", "https", "HTTP"}
	methods = []string{"get", "post", "put", "patch", "delete", "head", "request", "start", "post_form", "get_response"}
)

// Code reads the calls in a program. Names inside its strings are text.
func Code(text string) Calls {
	var calls Calls
	for text != "" {
		if _, rest, ok := quoted(text); ok {
			text = rest
			continue
		}
		n := 0
		for n < len(text) && (isNameByte(text[n]) || text[n] == '.') {
			n++
		}
		name, tag := text[:n], text[0]
		text = text[max(n, 1):]
		if (name == "execa" || name == "" && tag == '$') && strings.HasPrefix(text, "`") {
			// The templates of execa, zx and Bun.
			if command, rest, ok := quoted(text); ok && !strings.Contains(command, "\n") {
				calls.Runs, text = append(calls.Runs, command), rest
			}
		}
		// Ruby and Perl need no parentheses.
		args, called := strings.CutPrefix(text, "(")
		if n == 0 || !called && !strings.HasPrefix(text, ` "`) && !strings.HasPrefix(text, " '") {
			continue
		}
		switch {
		case endsWithAny(name, deleting):
			path, rest, _ := quoted(strings.TrimLeft(args, " "))
			if rest = strings.TrimLeft(rest, " "); rest != "" && !strings.ContainsAny(rest[:1], ",);\n") || strings.ContainsAny(path, `${\`) {
				path = ""
			}
			calls.Deletes = append(calls.Deletes, path)
		case endsWithAny(name, running):
			if command := commandIn(args); command != "" {
				calls.Runs = append(calls.Runs, command)
			}
		case endsWithAny(name, starting):
			if program, rest, ok := quoted(strings.TrimLeft(args, " \n")); ok && program != "" {
				if rest = strings.TrimLeft(rest, " ,\n"); strings.HasPrefix(rest, "[") {
					program += " " + commandIn(rest)
				}
				calls.Runs = append(calls.Runs, program)
			}
		case name == "fetch" || endsWithAny(name, connecting) || isRequest(name):
			calls.Online = true
		}
	}
	return calls
}

func endsWithAny(name string, names []string) bool {
	return slices.ContainsFunc(names, func(end string) bool {
		before, ok := strings.CutSuffix(name, end)
		return ok && (before == "" || strings.HasSuffix(before, "."))
	})
}

func isRequest(name string) bool {
	client, method, _ := strings.Cut(name, ".")
	return slices.Contains(clients, client) && slices.Contains(methods, method)
}

// commandIn gives the command at the start of a call's arguments: one string, or a list of its words.
func commandIn(args string) string {
	args, list := strings.CutPrefix(strings.TrimLeft(args, " "), "[")
	if !list {
		command, _, _ := quoted(args)
		return command
	}
	var words []string
	for {
		word, rest, ok := quoted(strings.TrimLeft(args, " ,\n"))
		if !ok {
			return strings.Join(words, " ")
		}
		words, args = append(words, effect.Quote(word)), rest
	}
}

// quoted splits off the string at the start of s. One in single or double quotes ends with its
// line at the latest, so that an apostrophe in a comment hides nothing after it.
func quoted(s string) (content, rest string, ok bool) {
	if s == "" || !strings.ContainsAny(s[:1], "'\"`") {
		return "", s, false
	}
	mark := s[:1]
	if strings.HasPrefix(s, mark+mark+mark) {
		mark = s[:3]
	}
	for i := len(mark); i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
		case strings.HasPrefix(s[i:], mark):
			return s[len(mark):i], s[i+len(mark):], true
		case s[i] == '\n' && (mark == `"` || mark == "'"):
			return "", s[i:], true
		}
	}
	return "", "", true
}
