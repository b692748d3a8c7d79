// Package script reads the small languages that appear in command lines (sed, awk,
// jq and SQL) for the parts that write files, run programs or destroy data.
package script

import (
	"slices"
	"strings"
)

// Uses is what a script does besides reading its input and printing.
type Uses struct {
	// Reads and Writes are file names, and Runs shell commands.
	Reads, Writes, Runs []string
	// Unclear, if set, is a sentence on why the script may do more.
	Unclear string
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// nameAt gives the run of name characters at the start of s.
func nameAt(s string) string {
	n := 0
	for n < len(s) && isNameByte(s[n]) {
		n++
	}
	return s[:n]
}

// PlainQuery reports whether a jq or yq program only transforms its input. It looks inside
// strings too, as they can hold expressions, so it may be false for a harmless program.
func PlainQuery(program string) bool {
	reaching := []string{
		"env", "ENV", "strenv", "envsubst", "import", "include", "modulemeta", "get_search_list",
		"load", "load_str", "load_xml", "load_props", "load_base64", "strload", "sload", "eval", "system",
	}
	code := !strings.Contains(program, `"`) || strings.Contains(program, `\`) || strings.ContainsAny(program, "#'")
	quoted := false
	for i := 0; i < len(program); i++ {
		if program[i] == '"' {
			quoted = !quoted
		}
		name := nameAt(program[i:])
		if name == "" {
			continue
		}
		if field := i > 0 && program[i-1] == '.' && (i == 1 || program[i-2] != '.'); !field && (code || !quoted) && slices.Contains(reaching, name) {
			return false
		}
		i += len(name) - 1
	}
	return true
}

// Destroys reports whether text for a database holds a statement that removes data.
func Destroys(text string) bool {
	return hasWord(text, "drop", "truncate", "delete", "flushall", "flushdb", "del", "unlink",
		"dropdatabase", "deletemany", "deleteone", "remove", "update", "updatemany", "restore")
}

// OnlyQueries reports whether text for SQLite is made of statements that change nothing and touch no other file.
func OnlyQueries(text string) bool {
	if hasWord(text, "readfile", "writefile", "load_extension", "edit", "fsdir", "zipfile", "fts3_tokenizer", "into", "eval") ||
		strings.Contains(text, "--") || strings.Contains(text, "/*") {
		return false
	}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 && strings.HasPrefix(fields[0], ".") {
			if len(fields) > 2 || !slices.Contains([]string{".tables", ".schema", ".indexes", ".headers", ".mode", ".dump", ".databases"}, fields[0]) {
				return false
			}
			continue
		}
		if trimmed := strings.ToLower(strings.TrimSpace(line)); trimmed == "go" || trimmed == "/" {
			return false
		}
		for statement := range strings.SplitSeq(line, ";") {
			if s := strings.ToLower(strings.TrimSpace(statement)); s != "" && nameAt(s) != "select" && !strings.HasPrefix(s, "pragma table_info(") {
				return false
			}
		}
	}
	return true
}

func hasWord(text string, words ...string) bool {
	for i := 0; i < len(text); i++ {
		if name := nameAt(text[i:]); name != "" {
			if slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, name) }) {
				return true
			}
			i += len(name)
		}
	}
	return false
}
