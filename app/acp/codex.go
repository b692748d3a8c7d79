package acp

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/zedrules"
)

// In read-only, Codex asks for each edit and for each command that needs more
// than its sandbox gives. In workspace-write it could delete the project unasked.
var codex = &agent{
	id: "codex-acp", title: "Codex", self: "@agentclientprotocol/codex-acp", word: "codex",
	read:     readCodex,
	deciding: regexp.MustCompile(`^(agent|agent-full-access|workspace-write|auto|full-access)$`), asking: []string{"read-only"},
	unseen: []string{
		"Commands that only read run in Codex's sandbox without asking. They can read secrets such as .env.",
		"Web searches are run by the model's provider without asking.",
		"Commands that your own Codex rules allow, and text that Codex types into a running command, are not checked.",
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
	command := v.terminal(unquote(v.arg("command")), v.arg("cwd"), systemShell())
	switch url := v.arg("url"); {
	case url != "" && v.arg("command") == "":
		return does(v.fetch(url))
	case url != "":
		return does(command, v.fetch(url))
	case v.title != v.arg("command") && strings.Contains(v.title, " network access to "):
		return does(command).unsure("The command wants " + v.title + ".")
	}
	return does(command)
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

// readCodexPatch reads one call for each file of a patch. Codex sends no diff for
// the source of a move, which it lists just before the target, nor for a very large change.
func readCodexPatch(v view) reading {
	diffs, changed := v.diffs()
	paths := v.paths()
	for _, path := range changed {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return does(v.writeFile("", ""))
	}
	var r reading
	for i, path := range paths {
		own := diffs[path]
		switch {
		case own == nil:
			c := v.writeFile(path, "")
			if i+1 < len(paths) && diffs[paths[i+1]] != nil && diffs[paths[i+1]][0].Get("_meta.kind").Str == "update" {
				c = v.movePath(path, paths[i+1])
			}
			c.Unclear = "Codex did not say whether it moves, replaces or deletes " + path + "."
			r.calls = append(r.calls, c)
		case own[0].Get("_meta.kind").Str == "delete":
			r.calls = append(r.calls, v.deletePath(path))
		case own[0].Get("_meta.kind").Str == "update":
			r.calls = append(r.calls, v.editFile(path, "oldText", "newText", own...))
		default:
			r.calls = append(r.calls, v.writeFile(path, own[0].Get("newText").Str))
		}
	}
	return r
}
