package zedrules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"chaperone/engine/rustregex"
)

// rows reads a file of recorded data from beside the repository.
func rows[Row any](t testing.TB, name string) []Row {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "..", "shared", "data", name))
	if os.IsNotExist(err) {
		t.Skipf("../shared/data/%s is absent", name)
	} else if err != nil {
		t.Fatal(err)
	}
	var all []Row
	for line := range bytes.Lines(data) {
		var row Row
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		all = append(all, row)
	}
	if len(all) == 0 {
		t.Fatalf("%s has no rows", name)
	}
	return all
}

func TestRecordedDecisions(t *testing.T) {
	for _, row := range rows[struct {
		ID, Tool    string
		Inputs      []string
		Permissions Permissions `json:"tool_permissions"`
		Expect      Mode
		Cause       Cause `json:"deny_kind"`
	}](t, "zed/decisions.jsonl") {
		decide := Compile(row.Permissions).Decide
		if takesPaths(row.Tool) {
			decide = Compile(row.Permissions).DecidePaths
		}
		if got := decide(row.Tool, row.Inputs); got.Mode != row.Expect || got.Unsure || got.Cause != cmp.Or(row.Cause, got.Cause) {
			t.Errorf("%s %q: got %+v, want %s %s", row.ID, row.Inputs, got, row.Expect, row.Cause)
		}
	}
}

func TestRecordedSubcommands(t *testing.T) {
	for _, row := range rows[struct {
		Command     string
		Subcommands []string
		Validation  Validation
	}](t, "zed/subcommands.jsonl") {
		got := Split(row.Command)
		if got.OK != (row.Subcommands != nil) || !slices.Equal(got.Commands, row.Subcommands) || got.Validation != row.Validation {
			t.Errorf("%q: got %#v, want %q %s", row.Command, got, row.Subcommands, row.Validation)
		}
	}
}

func TestRecordedAlwaysPatterns(t *testing.T) {
	tools := map[string]string{"terminal": Terminal, "path": "edit_file", "url": "fetch"}
	for _, row := range rows[struct {
		Kind, Input string
		Always
	}](t, "zed/patterns.jsonl") {
		var want []Always
		if row.Pattern != "" {
			want = append(want, row.Always)
		}
		if got := AlwaysFor(tools[row.Kind], []string{row.Input}, takesPaths(tools[row.Kind])); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", row.Input, got, want)
		}
	}
}

func TestRecordedPaths(t *testing.T) {
	for _, row := range rows[struct{ Input, Normalized string }](t, "zed/paths.jsonl") {
		if got := NormalizePath(row.Input); got != row.Normalized {
			t.Errorf("%q: got %q, want %q", row.Input, got, row.Normalized)
		}
	}
}

func TestRecordedRegexes(t *testing.T) {
	results := map[rustregex.Result]string{rustregex.Yes: "match", rustregex.No: "no", rustregex.Unsure: "unsure"}
	for _, row := range rows[struct{ Pattern, Input, Rust string }](t, "zed/regex.jsonl") {
		got := "error"
		if re, err := rustregex.Compile(row.Pattern, true); err == nil {
			got = results[re.Match(row.Input)]
		}
		if got != row.Rust {
			t.Errorf("%.60q on %q: got %s, want %s", row.Pattern, row.Input, got, row.Rust)
		}
	}
}

// takesPaths holds for the tools in these tests. The engine's table of tools imports this package.
func takesPaths(tool string) bool {
	return tool != Terminal && tool != "fetch" && tool != "search_web" && !IsMCP(tool)
}
