//go:build !windows

package workcopy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// newProject makes a repository with one commit, in a folder that needs quoting.
func newProject(t *testing.T) string {
	home := must(filepath.EvalSymlinks(t.TempDir()))
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	run(t, home, `git config --global user.name Test; git config --global user.email test@example.com
		git init -qb main "it's a \$café"; cd it*; mkdir src; echo 1 >src/a; echo 1 >b; echo .env >.gitignore
		git add .; git commit -qm Start`)
	return filepath.Join(home, "it's a $café")
}

func TestTheWorkGoesToACopyAndComesBack(t *testing.T) {
	root := newProject(t)
	run(t, root, `echo 2 >b; touch .env "new é"; git branch agent`)
	plan := must(Prepare(t.Context(), filepath.Join(root, "src"), ""))
	want := Plan{
		Original: root, From: "main", Branch: "agent-2", Path: root + "-agent-2",
		Uncommitted: Files{1, []string{"b"}}, Untracked: Files{1, []string{"new é"}}, Ignored: Files{1, []string{".env"}},
	}
	if diff := cmp.Diff(want, plan); diff != "" {
		t.Fatal(diff)
	}
	if _, err := plan.Make(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := run(t, plan.Path, "cat b; LC_ALL=C ls -A"); got != "1\n.git\n.gitignore\nb\nsrc\n" {
		t.Errorf("the copy holds %q", got)
	}
	if got := must(Original(t.Context(), plan.Path)); got != root {
		t.Errorf("the original is %s", got)
	}

	run(t, plan.Path, "echo 3 >src/a; git commit -qam Change; echo 4 >c")
	c := must(List(t.Context(), root))[0]
	if c.Path != plan.Path || c.Branch != "agent-2" || c.Commits != 1 || c.Changes != 1 {
		t.Errorf("listed %+v", c)
	}
	w := workIn(root, plan.Path)
	bring(t, w)
	remove(t, w)
	if got := run(t, root, "cat src/a b c"); got != "3\n2\n4\n" || len(must(List(t.Context(), root))) != 0 {
		t.Errorf("the original holds %q, or the copy is still there", got)
	}
}

func TestWhatStandsInTheWayIsNamed(t *testing.T) {
	root := newProject(t)
	run(t, root, `git branch fix/one; mkdir "$PWD-taken" ../plain; git init -q ../empty; git worktree add -q ../copy`)
	for branch, want := range map[string]string{
		"main": "branch main exists", "fix": "branch fix/one exists", "main/x": "branch main exists", "taken": "-taken exists",
		"two words": "cannot have this name", "--force": "cannot have this name", "../up": "cannot have this name",
	} {
		plan := must(Prepare(t.Context(), root, branch))
		if _, err := plan.Make(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", branch, err)
		}
	}
	for folder, want := range map[string]string{"plain": "run git init", "empty": "no commit yet", "copy": "choose its original"} {
		if _, err := Prepare(t.Context(), filepath.Join(root, "..", folder), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", folder, err)
		}
	}

	// The folder appears between looking and making.
	plan := must(Prepare(t.Context(), root, "late"))
	run(t, root, `mkdir "$PWD-late"; echo mine >"$PWD-late/file"`)
	if _, err := plan.Make(t.Context()); err == nil {
		t.Error("a copy was made over a folder")
	}
	if got := run(t, root, `git branch --list late; cat "$PWD-late/file"`); got != "mine\n" {
		t.Errorf("left %q", got)
	}
}

func TestZFSDaemonIsNotTakenForZed(t *testing.T) {
	home := t.TempDir()
	run(t, home, "mkdir -p sbin .local/bin; touch sbin/zed; chmod +x sbin/zed")
	path := os.Getenv("PATH")
	t.Setenv("PATH", filepath.Join(home, "sbin"))
	if found, _ := findZed(home); strings.HasPrefix(found, home) {
		t.Errorf("found %s", found)
	}
	t.Setenv("PATH", path)
	run(t, home, "cp sbin/zed .local/bin/")
	if found, _ := findZed(home); found != filepath.Join(home, ".local/bin/zed") {
		t.Errorf("found %s", found)
	}
}
