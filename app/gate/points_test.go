package gate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/testkit"
	"chaperone/app/undo"
	"chaperone/engine/effect"
)

// withPoints gives a gate that allows nearly all, and takes restore points.
func withPoints(t *testing.T, files ...string) *bench {
	b := newBench(t, object{"mode": "bypass", "bypass_enabled": true})
	b.Undo = undo.New(b.locations.DataDir, b.Exclusions)
	t.Cleanup(func() { _ = b.Undo.Close() })
	for file := range slices.Chunk(files, 2) {
		testkit.Save(t, filepath.Join(b.project, file[0]), file[1])
	}
	return b
}

func (b *bench) shell(line string) {
	b.t.Helper()
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = b.project, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.locations.Home}
	if out, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("%s: %v\n%s", line, err, out)
	}
}

func (b *bench) release(requests ...gate.Request) *gate.Release {
	b.t.Helper()
	r := b.DecideBatch(b.t.Context(), gate.Batch{Requests: requests, Conversation: "test:1"})
	if outcome := r.Results[0].Outcome; outcome != history.Allowed && outcome != history.InZed {
		b.t.Fatalf("%+v", r.Results[0])
	}
	return r
}

func (b *bench) finishAs(ending gate.Ending) {
	b.Finish("test:1", func(string, json.RawMessage) gate.Ending { return ending })
}

func (b *bench) steps() []undo.Step {
	b.t.Helper()
	steps, err := b.Undo.Steps(b.t.Context(), undo.Filter{})
	must(b.t, err)
	return steps
}

func (b *bench) wantChanged(want string) undo.Step {
	b.t.Helper()
	steps := b.steps()
	var got []string
	for _, f := range steps[len(steps)-1].Files {
		got = append(got, f.Path+map[bool]string{true: "?"}[f.Unsure]+map[bool]string{true: "!"}[f.Lost != ""])
	}
	if strings.Join(got, " ") != want {
		b.t.Fatalf("the step changed %q, want %q", got, want)
	}
	return steps[len(steps)-1]
}

func TestAPointCoversAllButSecretsAndOutput(t *testing.T) {
	b := withPoints(t, ".gitignore", "data\nout\ndist\nbin\n.env\n", "main.go", "tracked", "build/notes", "tracked too", "data/app.csv", "ignored",
		"out/a.js", "named output", "dist/b.js", "output", "bin/results.csv", "data, in spite of its folder", "node_modules/c", "dependency", ".env", "API_TOKEN=fk3x9Qw7Lm2Zp8Rt")
	b.shell(`git init -q . && git add . && git -c user.name=T -c user.email=t@example.com commit -qm Start && echo untracked > draft &&
		git config core.fsmonitor 'touch ran' && git config filter.x.clean 'touch ran' && echo '* filter=x' > .git/info/attributes`)
	repository := func() (state string) {
		must(t, filepath.Walk(b.project+"/.git", func(file string, info fs.FileInfo, err error) error {
			state += fmt.Sprintln(file, info.ModTime())
			return err
		}))
		return state
	}
	before := repository()

	r := b.release(b.run("rm -rf out && ./clean.sh && git commit -am Clean && git push"))
	b.shell("cp .env test.log; rm -rf out dist bin node_modules data build draft main.go .env")
	b.finishAs(gate.Ran)
	step := b.wantChanged(".env! bin/results.csv build/notes data/app.csv draft main.go out/a.js test.log!")
	if !slices.Equal(step.Records, []int64{r.Results[0].Record}) || !slices.Equal(step.Lasting, []undo.Lasting{undo.Commit, undo.Push}) || step.Gap != "" {
		t.Errorf("got %+v", step)
	}
	plan, err := b.Undo.Plan(t.Context(), undo.Request{Step: step.ID})
	must(t, err)
	_, err = b.Undo.Undo(t.Context(), undo.Request{Step: step.ID}, plan.Digest)
	must(t, err)
	b.shell("test -f out/a.js -a -f data/app.csv -a -f draft -a -f main.go -a ! -e ran")
	if repository() != before {
		t.Error("something was written to .git")
	}
}

func allowedInZed() context.Context {
	ctx, answer := context.WithCancelCause(context.Background())
	answer(gate.ErrAllowedInZed)
	return ctx
}

func TestWhichCallsGetAPoint(t *testing.T) {
	b := withPoints(t, "a.txt", "1")
	threadless, remote := b.run("ls; touch b"), b.run("mkdir b")
	threadless.Thread, remote.Remote = "", true
	b.DecideBatch(t.Context(), gate.Batch{Requests: []gate.Request{remote}, Prompt: allowedInZed()})
	b.Decide(t.Context(), threadless)
	b.Try(t.Context(), b.run("touch b"), false)
	b.release(b.run("cat a.txt"), b.call("read_file", object{"path": "shop/a.txt"}), b.run("cat .env > copy"))
	b.release(b.run("touch b")).Withdraw()
	b.release(b.run("touch b"))
	b.shell("echo user > a.txt")
	b.finishAs(gate.RefusedByUser)
	if steps := b.steps(); len(steps) > 0 {
		t.Fatalf("got %+v", steps)
	}

	b.release(b.call("write_file", object{"path": "shop/b.txt", "content": "2"}), b.call("delete_path", object{"path": "shop/a.txt"}))
	b.shell("echo 2 > b.txt; rm a.txt; echo user > mine.txt")
	b.finishAs(gate.Ran)
	b.wantChanged("a.txt b.txt")

	b.release(b.run("./slow.sh"))
	b.shell("echo again > mine.txt")
	b.finishAs(gate.Stopped)
	b.wantChanged("mine.txt?")
}

func TestAnArtifactStoreMakesNoPointIncomplete(t *testing.T) {
	b := withPoints(t, "models/big", "123456")
	b.Undo.Limits.FileBytes = 5
	for _, stores := range [][]string{{}, {b.project + "/models"}} {
		b.policy(object{"mode": "bypass", "bypass_enabled": true, "artifact_stores": stores})
		b.release(b.run("./train.sh"))
		b.finishAs(gate.Ran)
		if gap := b.wantChanged("").Gap; (gap == "") != (len(stores) > 0) {
			t.Errorf("with the stores %q, the gap is %q", stores, gap)
		}
	}
}

func TestWhatUnseenCodeWroteIsTheThreadsWork(t *testing.T) {
	b := withPoints(t, "Makefile", "test:\n\tgo test ./...\n")
	b.release(b.run("./script.sh"))
	b.shell("echo '# changed' >> Makefile; touch new")
	// After a restart, the step counts as one that was contained.
	store := b.Undo
	b.restart()
	b.Undo = store
	b.finishAs(gate.Ran)
	thread, err := b.History.Thread("test:1")
	if must(t, err); len(thread.Files) != 2 || thread.Files[b.project+"/Makefile"] != effect.Changed || thread.Files[b.project+"/new"] != effect.Created {
		t.Errorf("got %v", thread.Files)
	}
}

func TestAFailedPointIsTold(t *testing.T) {
	b := withPoints(t)
	testkit.Save(t, b.locations.DataDir+"/undo", "a file in the folder's place")
	b.release(b.run("touch b"))
	if problems := b.ProjectProblems(); len(problems) != 1 || !strings.Contains(problems[0].Message, "no restore point") {
		t.Fatalf("got %v", problems)
	}
	must(t, os.Remove(b.locations.DataDir+"/undo"))
	b.release(b.run("touch b"))
	if problems := b.ProjectProblems(); len(problems) != 0 {
		t.Fatalf("got %v", problems)
	}
}
