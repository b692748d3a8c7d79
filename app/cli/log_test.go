package cli

import (
	"encoding/json"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/settingswatch"
)

func runLog(t *testing.T, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, complaints strings.Builder
	root := rootCommand()
	root.SetOut(&out)
	root.SetErr(&complaints)
	root.SetArgs(append([]string{"log"}, args...))
	err = root.Execute()
	return out.String(), complaints.String(), err
}

func TestLog(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test uses Linux's paths")
	}
	project := t.TempDir()
	t.Chdir(project)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	if out, said, err := runLog(t); out != "" || !strings.HasPrefix(said, "No decisions yet.") || err != nil {
		t.Fatalf("with no history: %q, %q, %v", out, said, err)
	}

	// The store stays open, as in a running service.
	locations, err := settingswatch.Locate()
	if err != nil {
		t.Fatal(err)
	}
	store, err := history.Open(locations.Database)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for day, r := range []struct {
		tool, subject, root string
		outcome             history.Outcome
	}{
		{"read_file", "src/a.go", project, history.Allowed},
		{"terminal", "git push\n\x1b[2Jls", "/elsewhere", history.Denied},
		{"terminal", "=git status", project, history.Waiting},
	} {
		_, err := store.Add(history.Record{
			Time: time.Date(2020, 1, 1+day, 9, 30, 0, 0, time.Local), Subject: r.subject, Outcome: r.outcome,
			Action:   engine.Action{Call: engine.Call{Tool: r.tool}, Workspace: []string{r.root}},
			Decision: engine.Decision{Verdict: engine.Deny, Mode: "auto", Step: engine.StepTable, Reason: "Because."},
		})
		if err != nil {
			t.Fatal(err)
		}
	}

	const (
		read   = "2020-01-01 09:30:00  allowed     read_file src/a.go\n"
		push   = "2020-01-02 09:30:00  denied      git push↵ \\x1b[2Jls\n"
		status = "2020-01-03 09:30:00  waiting     =git status\n"
	)
	for args, want := range map[string]string{
		"":                                      status + push + read,
		"-n 1":                                  status,
		"PUSH git":                              push,
		"--outcome allowed,denied":              push + read,
		"--project . --tool terminal":           status,
		"--since 2020-01-02 --until 2020-01-03": push,
		"--since 7d":                            "",
		"--until today -n 0":                    status + push + read,
		"--full push": `2020-01-02 09:30:00  denied
  Tool:      terminal
  Call:      git push
             \x1b[2Jls
  Reason:    Because.
  Decided:   deny, at the step table, in the mode auto
  Agent:     zed
  Project:   /elsewhere

`,
	} {
		if got, _, err := runLog(t, strings.Fields(args)...); got != want || err != nil {
			t.Errorf("log %s: %v\n%s\nwant\n%s", args, err, got, want)
		}
	}

	var record history.Record
	if got, _, _ := runLog(t, "--json", "push"); json.Unmarshal([]byte(got), &record) != nil || record.Subject != "git push\n\x1b[2Jls" {
		t.Errorf("--json printed %s", got)
	}
	if got, _, _ := runLog(t, "--csv", "status"); !strings.Contains(got, ",waiting,zed,terminal,'=git status,") {
		t.Errorf("--csv printed %s", got)
	}
	for _, args := range []string{"--outcome allow", "--since soon", "--until 7", "-n -1"} {
		if _, _, err := runLog(t, strings.Fields(args)...); !errors.As(err, new(usageError)) {
			t.Errorf("log %s: %v", args, err)
		}
	}
}
