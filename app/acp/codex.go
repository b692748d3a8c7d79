package acp

import (
	"path/filepath"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/zedrules"
)

// codex is Codex without the hook of [hookedCodex]. In read-only it asks for each edit and for each
// command that needs more than its sandbox gives. In workspace-write it could delete the project unasked.
var codex = &agent{
	id: "codex-acp", title: "Codex", self: "@agentclientprotocol/codex-acp", word: "codex",
	read: readCodex, patchesInSandbox: true,
	deciding: regexp.MustCompile(`^(agent|agent-full-access|workspace-write|auto|full-access)$`), asking: []string{"read-only"},
	unseen: []string{
		"Web searches are run by the model's provider without asking.",
		"Text that Codex types into a running command, and images that it looks at, are not checked.",
		"If your Codex settings turn hooks off, commands that only read are not checked either. The chat then says so.",
		"A command that your own Codex rules allow is checked, and then runs outside Codex's sandbox, as it does without Chaperone.",
		"MCP tools that call themselves read-only may run without asking.",
	},
}

func readCodex(v view) reading {
	mcp := v.params.Get("_meta.is_mcp_tool_approval").Bool() || v.known.meta.Get("is_mcp_tool_call").Bool()
	switch {
	case v.kind == "switch_mode":
		return reading{question: true}
	case mcp && v.arg("server") != "" && v.arg("tool") != "":
		return does(withInput(zedrules.MCPKey(v.arg("server"), v.arg("tool")), v.input.Get("arguments")))
	case mcp:
		return does(otherTool("mcp", v.input)).unsure("Codex did not say which MCP tool it would call.")
	case v.arg("serverName") != "":
		return reading{question: true}
	case v.input.Get("permissions").Exists():
		return does(otherTool("request_permissions", v.input)).
			unsure("Codex wants a wider sandbox for the rest of its turn. What it does there is not checked.")
	case v.kind == "edit":
		return readCodexPatch(v)
	case v.kind != "execute":
		return readGeneral(v)
	}
	script := unquote(v.arg("command"))
	command := v.terminal(script, v.arg("cwd"), systemShell())
	switch url := v.arg("url"); {
	case url != "" && v.arg("command") == "":
		return does(v.fetch(url)).unsure(widensNetwork("Codex", url))
	case url != "":
		_, host, _ := strings.Cut(url, "://")
		return does(withArg(command, "allow_hosts", []string{host}), v.fetch(url))
	case v.title != v.arg("command") && strings.Contains(v.title, " network access to "):
		return does(command).unsure("The command wants " + v.title + ".")
	case !v.params.Exists():
		return does(command)
	}
	// An ask does not say whether the command would leave the sandbox. Most would, so only the hook can clear one.
	r := does(unsandboxed(command))
	if !v.input.Get("additionalPermissions").Exists() {
		r.same = sameCommand(script, v.arg("cwd"))
	}
	return r
}

func sameCommand(script, dir string) string {
	return encode(object{"command": strings.TrimSpace(script), "dir": filepath.Clean(dir)})
}

// unquote gives the script in a command that is one shell word made of several
// quoted pieces. Codex takes "bash -lc" off a script, but takes the quotes off
// only if they are one pair.
func unquote(command string) string {
	if !strings.ContainsAny(command, `'"`) {
		return command
	}
	var words []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(command)) {
		if words = append(words, word); err != nil || len(words) > 1 {
			return command
		}
	}
	if len(words) != 1 || len(words[0].Parts) < 2 || int(words[0].End().Offset()) != len(command) {
		return command
	}
	literal := true
	syntax.Walk(words[0], func(node syntax.Node) bool {
		switch node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			literal = false
		}
		return literal
	})
	if !literal {
		return command
	}
	if fields, err := expand.Fields(nil, words[0]); err == nil && len(fields) == 1 {
		return fields[0]
	}
	return command
}
