package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"

	"chaperone/engine/zedrules"
	"chaperone/settingswatch"
)

var gemini = &agent{
	id: "gemini", title: "Gemini", self: "gemini-cli", word: "gemini",
	read: readGemini, prepare: prepareGemini,
	deciding: regexp.MustCompile(`^(autoEdit|auto_edit|yolo)$`), asking: []string{"default", "plan"},
	unseen: []string{
		"Commands on Gemini's own safe list, such as echo, cat and git status, run without asking.",
		"What your own Gemini settings allow, trusted MCP servers included, runs without asking.",
		"What Gemini's sub-agents read, and what it reads in its Plan mode, is not checked.",
	},
}

// geminiPolicy makes the tools ask that Gemini allows by default. At priority 0,
// and loaded last, it yields to every rule of the user's. A sub-agent's ask would
// never reach the client, so sub-agents keep the default.
var geminiPolicy = func() string {
	const rule = `[[rule]]
toolName = ["read_file", "grep_search", "google_web_search", "read_mcp_resource"]
modes = ["default"]
priority = 0
`
	policy := `# Written by Chaperone at each start of Gemini.

# An ask does not show this argument, with which a search reads the secrets that git ignores.
[[rule]]
toolName = "grep_search"
argsPattern = '"no_ignore":true'
priority = 0
decision = "deny"

`
	for _, subagent := range []string{"codebase_investigator", "cli_help", "generalist"} {
		policy += rule + fmt.Sprintf("subagent = %q\ndecision = \"allow\"\n\n", subagent)
	}
	return policy + rule + "decision = \"ask_user\"\n"
}()

// prepareGemini adds geminiPolicy. Gemini's --policy replaces the user's own policies, so it names those again.
func prepareGemini(_ context.Context, c *Command, stateDir string) error {
	home := c.getenv("GEMINI_CLI_HOME")
	if home == "" {
		var err error
		if home, err = os.UserHomeDir(); err != nil {
			return err
		}
	}
	user := filepath.Join(home, ".gemini")
	named := slices.ContainsFunc(c.Args, func(arg string) bool { return arg == "--policy" || strings.HasPrefix(arg, "--policy=") })
	settings := []string{c.getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), c.getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")}
	for _, dir := range []string{user, ".gemini", "/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`} {
		settings = append(settings, filepath.Join(dir, "settings.json"), filepath.Join(dir, "system-defaults.json"))
	}
	for _, file := range settings {
		if text, _ := os.ReadFile(file); !named && strings.Contains(string(text), `"policyPaths"`) {
			return errors.New("that would replace the policyPaths in " + file)
		}
	}
	// These rank below any rule given by --policy, so their denials would become asks.
	outranked := []string{filepath.Join(".gemini", "policies")}
	subagents := []string{filepath.Join(user, "agents"), filepath.Join(".gemini", "agents")}
	extensions, _ := os.ReadDir(filepath.Join(user, "extensions"))
	for _, extension := range extensions {
		dir := filepath.Join(user, "extensions", extension.Name())
		if link, _ := os.ReadFile(filepath.Join(dir, ".gemini-extension-install.json")); gjson.GetBytes(link, "type").Str == "link" {
			dir = gjson.GetBytes(link, "source").Str
		}
		outranked, subagents = append(outranked, filepath.Join(dir, "policies")), append(subagents, filepath.Join(dir, "agents"))
	}
	own := filepath.Join(user, "policies")
	for _, dir := range slices.Concat(outranked, subagents) {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 && !sameFile(dir, own) {
			return errors.New("that would interfere with what is in " + dir)
		}
	}
	file := filepath.Join(stateDir, "gemini-ask.toml")
	if strings.Contains(own+file, ",") {
		return errors.New("it cannot load a policy from a path with a comma")
	}
	if err := writeWhole(file, geminiPolicy); err != nil {
		return err
	}
	if !named {
		c.Args = append(c.Args, "--policy", own)
	}
	c.Args = append(c.Args, "--policy", file)
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// writeWhole replaces a file in one step, as another launch may be reading it.
func writeWhole(path, text string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == text {
		return nil
	}
	return settingswatch.WritePrivate(path, []byte(text))
}

var (
	// geminiID starts with the tool's name.
	geminiID     = regexp.MustCompile(`^(\w+?)(?:__|-\d)`)
	geminiDirEnd = regexp.MustCompile(`\](?:$| \(| \[background\]$)`)
	geminiSearch = regexp.MustCompile(`(?s)^'(.*)'(?: in (.+?))?(?: within (.+)|( across all workspace directories))?$`)
	geminiPrompt = regexp.MustCompile(`(?s)^Processing URLs and instructions from prompt: "(.*)"$`)
)

// readGemini has no arguments to go by: Gemini sends only what it would show a person.
func readGemini(v view) reading {
	if mcp := v.meta.Get("gemini-cli.mcp"); mcp.Exists() {
		r := does(use(zedrules.MCPKey(mcp.Get("server_name").Str, mcp.Get("tool_name").Str), object{"call": v.title, "more": v.text()}))
		if strings.HasSuffix(v.text(), "...") || strings.Contains(v.text(), "[Payload omitted") {
			return r.unsure("Gemini left out some of the tool's arguments.")
		}
		return r
	}
	name := ""
	if match := geminiID.FindStringSubmatch(v.id); match != nil {
		name = match[1]
	}
	path := ""
	if paths := v.paths(); len(paths) == 1 {
		path = paths[0]
	}
	diffs, _ := v.diffs()
	switch name + " " + v.kind {
	case "run_shell_command execute":
		return readGeminiCommand(v).widenedIf(widensGeminisSandbox(v))
	case "read_file read":
		return does(v.readFile(path))
	case "replace edit":
		return does(v.editFile(path, "oldText", "newText", diffs[path]...))
	case "write_file edit":
		return does(v.writeFile(path, newText(diffs[path])))
	case "grep_search search":
		return readGeminiSearch(v)
	case "google_web_search search":
		return does(searchWeb(strings.TrimSuffix(strings.TrimPrefix(v.title, `Searching the web for: "`), `"`)))
	case "web_fetch fetch":
		return readGeminiFetch(v)
	}
	switch name {
	case "enter_plan_mode", "exit_plan_mode", "ask_user":
		return reading{question: true}
	case "update_topic", "write_todos":
		if v.kind == "think" || v.kind == "other" || v.kind == "" {
			return reading{}
		}
	case "activate_skill":
		return does(use("skill", object{"name": v.title}))
	}
	return readGeneral(v)
}

// widensGeminisSandbox reports whether an ask about a command may be one for more than its
// sandbox gives. The only sign is that Gemini then offers no "always".
func widensGeminisSandbox(v view) bool {
	options := v.params.Get("options")
	return options.Exists() && !options.Get(`#(kind=="allow_always")`).Exists()
}

// readGeminiCommand finds the folder in prose such as "[in sub/dir] (What it does)".
func readGeminiCommand(v view) reading {
	text := v.text()
	if strings.HasPrefix(text, "[current working directory ") {
		return does(v.terminal(v.title, "", systemShell()))
	}
	rest, named := strings.CutPrefix(text, "[in ")
	ends := geminiDirEnd.FindAllStringIndex(strings.TrimSuffix(rest, " [background]"), 2)
	if !named || len(ends) != 1 {
		return does(v.terminal(v.title, "", systemShell())).unsure("Gemini did not say clearly in which folder the command runs.")
	}
	return does(v.terminal(v.title, rest[:ends[0][0]], systemShell()))
}

// readGeminiSearch widens what it cannot read to the whole workspace, which Gemini never leaves.
func readGeminiSearch(v view) reading {
	match := geminiSearch.FindStringSubmatch(v.title)
	if match == nil || strings.Count(v.title, " within ") > 1 || strings.Count(v.title, "' in ") > 1 {
		return does(v.grep(v.title, "", "")).unsure("Gemini did not say clearly where it would search.")
	}
	dirs := []string{match[3]}
	if match[4] != "" || strings.Contains(match[3], "...") {
		dirs = append([]string{""}, v.session.roots[min(1, len(v.session.roots)):]...)
	}
	var r reading
	for _, dir := range dirs {
		r.calls = append(r.calls, v.grep(match[1], match[2], strings.TrimSuffix(dir, "/")))
	}
	return r
}

// readGeminiFetch finds the addresses in the tool's prompt, of which Gemini shows 100 characters at most.
func readGeminiFetch(v view) reading {
	if url, ok := strings.CutPrefix(v.title, "Fetching content from: "); ok {
		return does(v.fetch(url))
	}
	prompt := ""
	if match := geminiPrompt.FindStringSubmatch(v.title); match != nil {
		prompt = match[1]
	}
	var r reading
	for _, word := range strings.Fields(prompt) {
		if strings.Contains(word, "://") {
			r.calls = append(r.calls, v.fetch(word))
		}
	}
	cut := strings.HasSuffix(prompt, "...") && len(utf16.Encode([]rune(prompt))) >= 100
	if len(r.calls) == 0 {
		// Still a fetch, so that a mode without network denies it.
		r.calls, cut = append(r.calls, v.fetch("https://unknown.invalid/")), true
	}
	if cut {
		return r.unsure("Gemini shows only the start of what it would fetch: " + prompt)
	}
	return r
}
