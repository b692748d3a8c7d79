package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/engine/effect"
)

// readForeign reads an MCP or unknown tool. What it does with its arguments is
// unknown, so those that look like paths count as mentions.
func (j *judge) readForeign(in input) reading {
	part := effect.Part{Kinds: []effect.Kind{effect.Tool}, Does: "calls the tool " + j.action.Tool}
	if rest, ok := strings.CutPrefix(j.action.Tool, mcpPrefix); ok {
		server, name, _ := strings.Cut(rest, ":")
		part.Does = "calls the tool " + name + " of " + server
	}
	var walk func(key string, value gjson.Result)
	walk = func(key string, value gjson.Result) {
		switch {
		case value.IsObject() || value.IsArray():
			value.ForEach(func(inner, item gjson.Result) bool {
				walk(cmp.Or(inner.Str, key), item)
				return true
			})
		case value.Type == gjson.String && (key == "command" || key == "cmd") && len(value.Str) <= maxPathBytes:
			j.mentionCommand(&part, value.Str)
		case value.Type == gjson.String && looksLikePath(key, value.Str):
			part.Files = append(part.Files, j.accesses(effect.OpMention, strings.TrimPrefix(value.Str, "file://"))...)
		}
	}
	for _, f := range in {
		walk(f.key, f.value)
	}
	r := single(part, "")
	r.parts[0].Text = j.action.Tool
	return r
}

// onlyReads reports whether an MCP or unknown tool is named as one that changes nothing, such as read_text_file.
func (j *judge) onlyReads() bool {
	name := strings.ToLower(j.action.Tool[strings.LastIndexByte(j.action.Tool, ':')+1:])
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' })
	return len(words) > 0 && slices.Contains([]string{"read", "get", "list", "search", "find", "view"}, words[0]) &&
		!slices.Contains(words, "and") && !slices.Contains(words, "or") && !slices.Contains(words, "replace")
}

// mentionCommand adds what an argument would touch if the tool gave it to a shell.
func (j *judge) mentionCommand(part *effect.Part, command string) {
	for _, inner := range j.analyze(command, "") {
		part.Veto = cmp.Or(part.Veto, inner.Veto)
		for _, a := range inner.Files {
			if a.Path != "" && a.Op != effect.OpList && a.Op != effect.OpWork {
				part.Files = append(part.Files, effect.Access{Op: effect.OpMention, Path: a.Path, Written: a.Written})
			}
		}
	}
}

func looksLikePath(key, value string) bool {
	if value == "" || len(value) > maxPathBytes || strings.ContainsAny(value, "\n\x00") {
		return false
	}
	key = strings.ToLower(key)
	named := slices.ContainsFunc([]string{"path", "file", "dir", "folder", "source", "src", "dest", "cwd", "root", "attach", "uri"},
		func(word string) bool { return strings.Contains(key, word) })
	shaped := effect.IsAbs(value) || slices.ContainsFunc([]string{"~/", "./", "../", "file://"},
		func(prefix string) bool { return strings.HasPrefix(value, prefix) })
	return shaped || named && !strings.Contains(value, "://")
}
