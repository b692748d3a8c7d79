package acp

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// OpenCode's modes are its agents, each of which prepareOpenCode makes ask.
var openCode = &agent{
	id: "opencode", title: "OpenCode", self: "OpenCode", word: "opencode",
	read: readOpenCode, prepare: prepareOpenCode, failsOpenAsks: true, asksInPart: true,
	unseen: []string{
		"OpenCode's sub-agents cannot ask, so nothing they do is checked. Starting one always needs your answer.",
		"OpenCode's plugins, and custom tools that do not ask, run unchecked.",
	},
}

// readOpenCode goes by the tool's own arguments, as an ask holds only some of
// them. They come in an update that may follow the ask.
func readOpenCode(v view) reading {
	asked := v.ask.input
	if v.ask.title == "doom_loop" {
		return does(otherTool("repeat", asked)).unsure("OpenCode has made the same call several times in a row.")
	}
	if files := asked.Get("files").Array(); len(files) > 0 && v.ask.kind == "edit" {
		return readOpenCodePatch(v, files)
	}
	if v.known.status != "in_progress" && v.known.status != "completed" {
		r := readGeneral(v).unsure("OpenCode did not send the call's arguments.")
		r.early = true
		return r
	}
	outside := asked.Get("parentDir").Exists() || asked.Get("directories").Exists()
	v.input = v.known.input
	var r reading
	switch tool := v.known.first; tool {
	case "bash", "shell":
		r.calls = append(r.calls, v.terminal(cmp.Or(asked.Get("command").Str, v.arg("command")), v.arg("workdir"), systemShell()))
	case "read", "lsp":
		r.calls = append(r.calls, v.readFile(v.arg("filePath")))
	case "edit":
		if v.arg("oldString") == "" {
			r.calls = append(r.calls, v.writeFile(v.arg("filePath"), v.arg("newString")))
		} else {
			r.calls = append(r.calls, v.editFile(v.arg("filePath"), "oldString", "newString", v.input))
		}
	case "write":
		r.calls = append(r.calls, v.writeFile(v.arg("filePath"), v.arg("content")))
	case "apply_patch":
		// The ask about a file outside the project comes before the one that lists the patch's files.
		if outside {
			return does(v.editFile(asked.Get("filepath").Str, "", ""))
		}
		return does(otherTool(tool, gjson.Result{})).unsure("OpenCode did not say which files the patch changes.")
	case "grep":
		r.calls = append(r.calls, v.grep(v.arg("pattern"), v.arg("include"), v.arg("path")))
	case "glob":
		r.calls = append(r.calls, v.findPath(v.arg("pattern"), v.arg("path")))
	case "webfetch":
		return does(v.fetch(v.arg("url")))
	case "websearch":
		return does(searchWeb(v.arg("query")))
	case "skill":
		return does(use("skill", object{"name": v.arg("name")}))
	case "task":
		return does(otherTool(tool, v.input)).unsure("OpenCode's sub-agents act without asking, so Chaperone cannot check what this one does.")
	case "todowrite", "todoread":
		return reading{}
	default:
		if v.ask.title != "" && v.ask.title != tool && v.ask.title != "read" {
			// One tool calls another, whose arguments are not sent.
			return does(v.joinedMCP(v.ask.title, "_", asked)).unsure("OpenCode did not send the call's arguments.")
		}
		return does(v.joinedMCP(tool, "_", v.input))
	}
	r.same = encode(r.calls)
	return r
}

func readOpenCodePatch(v view, files []gjson.Result) reading {
	diffs, _ := v.diffs()
	var r reading
	for _, file := range files {
		path, target := file.Get("filePath").Str, file.Get("movePath").Str
		switch kind := file.Get("type").Str; {
		case target != "":
			r.calls = append(r.calls, v.movePath(path, target), v.editFile(target, "oldText", "newText", diffs[target]...))
		case kind == "delete":
			r.calls = append(r.calls, v.deletePath(path))
		case kind == "update":
			r.calls = append(r.calls, v.editFile(path, "oldText", "newText", diffs[path]...))
		default:
			r.calls = append(r.calls, v.writeFile(path, newText(diffs[path])))
		}
	}
	return r
}
