//go:build unix

package undo_test

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"chaperone/app/testing/testkit"
	"chaperone/app/undo"
)

func TestUndoAndUndoingIt(t *testing.T) {
	const odd = "odd/-a b\n\"*ü"
	p := newProject(t, "keep.txt", "k", "edit.txt", "old", "data/a.csv", "1", "data/empty/", "", "run.sh", "x", odd, "odd", "swap", "file", "empty", "")
	must(t, os.Symlink("keep.txt", p.path("link")))
	must(t, os.Chmod(p.path("data"), 0o750))
	must(t, syscall.Mkfifo(p.path("pipe"), 0o600))
	_ = os.WriteFile(p.path("odd/\xff"), []byte("no text"), 0o600) // macOS refuses the name
	before := p.tree()
	step := p.step(func() {
		p.remove("data", "odd", "link", "swap", "empty")
		p.write("edit.txt", "new", "made/deep/b.txt", "b", "swap/c", "c")
		must(t, os.Chmod(p.path("run.sh"), 0o755))
	})
	after := p.tree()
	wantFiles(t, slices.DeleteFunc(step.Files, func(f undo.File) bool { return strings.HasPrefix(f.Path, "odd/") }),
		"deleted data/a.csv", "deleted data/empty", "changed edit.txt", "deleted empty", "deleted link", "created made/deep/b.txt", "changed run.sh", "changed swap", "created swap/c")
	p.plan(undo.Request{Step: step.ID})
	p.wantTree(after)

	p.restart()
	undone := func() bool {
		steps, err := p.Steps(ctx, undo.Filter{Folder: p.path("data")})
		must(t, err)
		return steps[0].Undone
	}
	id := step.ID
	for i, want := range []map[string]string{before, after, before} {
		id = p.undo(undo.Request{Step: id})
		p.wantTree(want)
		if undone() != (i%2 == 0) {
			t.Errorf("after undo %d, undone is %v", i+1, undone())
		}
	}
	if again := p.undo(undo.Request{Step: step.ID}); again != 0 {
		t.Error("an undo with nothing to do became a step")
	}
}

// Whatever a run of steps does, undoing them all gives the first tree, and undoing that the last.
func TestRandomSteps(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := newProject(t)
		scramble := func() {
			for range 6 {
				pick := func() string {
					return filepath.Join([]string{"a", "b", "a.b"}[random.IntN(3)], []string{"", "a", "b"}[random.IntN(3)], []string{"", "", "a"}[random.IntN(3)])
				}
				// Many of these fail, as a file is in the way.
				switch name := p.path(pick()); random.IntN(7) {
				case 0, 1:
					_ = os.WriteFile(name, fmt.Append(nil, random.IntN(3)), 0o644)
				case 2:
					_ = os.MkdirAll(name, 0o755)
				case 3:
					_ = os.RemoveAll(name)
				case 4:
					_ = os.Rename(name, p.path(pick()))
				case 5:
					_ = os.Chmod(name, 0o700)
				case 6:
					_ = os.Symlink([]string{"a", "b"}[random.IntN(2)], name)
				}
			}
		}
		scramble()
		scramble()
		first := p.tree()
		start := p.step(scramble)
		p.step(scramble)
		p.step(scramble)
		last := p.tree()
		t.Log("seed", seed)
		id := p.undo(undo.Request{Step: start.ID, Since: true})
		if p.wantTree(first); !maps.Equal(first, last) {
			p.undo(undo.Request{Step: id})
			p.wantTree(last)
		}
	}
}

func TestTheUsersEditsAreNeitherBlamedNorLost(t *testing.T) {
	p := newProject(t, "a", "1", "b", "1", "mine", "1")
	first := p.step(func() { p.write("a", "2", "b", "2", "new/c", "2") })
	p.write("mine", "user", "b", "user", "new/note", "user")
	second := p.step(func() { p.write("a", "3", "b", "3") })
	wantFiles(t, second.Files, "changed a", "changed b")

	all := undo.Request{Step: first.ID, Since: true}
	plan, now := p.plan(all), p.tree()
	wantItems(t, plan, "revert a", "revert b?", "remove new/c")
	if _, err := p.Undo(ctx, all, plan.Digest); !errors.Is(err, undo.ErrStopped) {
		t.Fatal(err)
	}
	p.wantTree(now)

	all.Edited = undo.Keep
	p.undo(all)
	for name, want := range map[string]string{"a": "1", "b": "3", "mine": "user", "new/note": "user"} {
		p.wantText(name, want)
	}
	p.undo(undo.Request{Step: second.ID, Path: p.path("b")})
	p.wantText("b", "user")

	overwritten := p.undo(undo.Request{Step: first.ID, Edited: undo.Overwrite})
	p.wantText("b", "1")
	p.undo(undo.Request{Step: overwritten})
	p.wantText("b", "user")
}

func TestAnEditAfterThePlanStopsTheUndo(t *testing.T) {
	p := newProject(t, "a", "1")
	r := undo.Request{Step: p.step(func() { p.write("a", "2") }).ID, Edited: undo.Overwrite}
	plan := p.plan(r)
	p.write("a", "3")
	if _, err := p.Undo(ctx, r, plan.Digest); !errors.Is(err, undo.ErrStale) {
		t.Fatal(err)
	}
	p.wantText("a", "3")
}

func TestOneFile(t *testing.T) {
	p := newProject(t, "dir/a", "1", "dir/b", "1")
	step := p.step(func() { p.remove("dir") })
	before, after, err := p.Sides(step.Files[0].ID, 10)
	if must(t, err); string(before.Content) != "1" || after.Mode != "" {
		t.Errorf("got %+v and %+v", before, after)
	}
	p.undo(undo.Request{Step: step.ID, File: step.Files[0].ID})
	if tree := p.tree(); len(tree) != 2 || tree["dir/a"] == "" {
		t.Error(tree)
	}
	files, err := p.ChangedBy(ctx, "a", step.Time, time.Time{})
	must(t, err)
	wantFiles(t, files, "deleted dir/b")
}

func TestWhoseChangeItIs(t *testing.T) {
	t.Run("an edit claims only its own file", func(t *testing.T) {
		p := newProject(t, "src/a", "1", "src/mine", "1", "other/x", "1")
		p.begin("a", true, "src/a", "src/new/b")
		p.write("src/a", "2", "src/new/b", "2", "src/mine", "user", "note", "user")
		wantFiles(t, p.end("a", undo.Ran).Files, "changed src/a", "created src/new/b")
		// What the edit's point did not look at is not new to the next step.
		wantFiles(t, p.step(func() { p.remove("other") }).Files, "deleted other/x")
	})
	t.Run("two threads", func(t *testing.T) {
		p := newProject(t)
		p.begin("a", false)
		p.write("first", "a")
		p.begin("b", true, "edited")
		p.write("edited", "b", "second", "a")
		wantFiles(t, p.end("b", undo.Ran).Files, "created edited")
		p.begin("b", false)
		p.write("either", "?")
		wantFiles(t, p.end("b", undo.Ran).Files, "created either?")
		wantFiles(t, p.end("a", undo.Ran).Files, "created first", "created second")
	})
	t.Run("a stopped turn", func(t *testing.T) {
		p := newProject(t, "a", "1", "gone", "1")
		p.begin("a", false)
		p.write("a", "the user, after stopping")
		p.remove("gone")
		step := p.end("a", undo.Interrupted)
		wantFiles(t, step.Files, "changed a?", "deleted gone?")
		wantItems(t, p.plan(undo.Request{Step: step.ID}), "revert a?", "restore gone")
	})
	t.Run("late changes", func(t *testing.T) {
		p := newProject(t)
		p.Limits.Prompt = -time.Minute
		wantFiles(t, p.step(func() { p.write("named", "", "other", "") }, "named").Files, "created named", "created other?")
	})
	t.Run("a call that is refused in Zed", func(t *testing.T) {
		p := newProject(t)
		p.begin("a", false)
		p.write("mine", "")
		wantFiles(t, p.end("a", undo.NotRun).Files)
		wantFiles(t, p.step(func() {}).Files)
	})
	t.Run("a step that outlives the service", func(t *testing.T) {
		p := newProject(t, "work", "1")
		p.begin("a", false)
		p.restart()
		p.remove("work")
		steps, err := p.Steps(ctx, undo.Filter{Thread: "a"})
		must(t, err)
		p.undo(undo.Request{Step: steps[0].ID})
		p.wantText("work", "1")
		// The step is still open, and the undo's work is not laid to it.
		wantFiles(t, p.end("a", undo.Unheard).Files, "deleted work")
	})
}

func TestSymlinksAreNeverFollowed(t *testing.T) {
	p := newProject(t, "dir/a", "inside")
	outside := t.TempDir()
	testkit.Save(t, outside+"/a", "outside")
	must(t, os.Symlink(outside, p.path("away")))
	before := p.tree()
	step := p.step(func() {
		p.remove("dir")
		must(t, os.Symlink(outside, p.path("dir")))
		p.write("away/b", "outside")
	})
	wantFiles(t, step.Files, "changed dir", "deleted dir/a")
	p.undo(undo.Request{Step: step.ID})
	p.wantTree(before)

	step = p.step(func() { p.remove("dir") })
	must(t, os.Symlink(outside, p.path("dir")))
	wantItems(t, p.plan(undo.Request{Step: step.ID, Edited: undo.Keep}), "leave dir?", "leave dir/a")
	testkit.WantText(t, outside+"/a", "outside")
}

// holds reports whether the store has a small file's content.
func (p *project) holds(content string) (found bool) {
	db, err := sql.Open("sqlite", p.data+"/undo/points.db")
	must(p.t, err)
	defer db.Close()
	sum := sha256.Sum256([]byte(content))
	must(p.t, db.QueryRow("SELECT count(*) FROM blobs WHERE sum = ?", sum[:]).Scan(&found))
	return found
}

func TestNoSecretIsStored(t *testing.T) {
	p := newProject(t, ".env", "A=1", "api/.env", "B=2", "notes", "private 1")
	step := p.step(func() {
		p.remove(".env")
		p.write("api/.env", "B=33", "test.log", "got "+fakeValue, "notes", "private 2")
	})
	wantFiles(t, step.Files, "deleted .env!", "changed api/.env!", "changed notes", "created test.log!")
	wantItems(t, p.plan(undo.Request{Step: step.ID}), "leave .env", "leave api/.env", "revert notes", "leave test.log")
	if !p.holds("private 1") || slices.ContainsFunc([]string{"A=1", "B=2", "B=33", "got " + fakeValue}, p.holds) {
		t.Error("the wrong content is stored")
	}

	p.listed = []string{"notes"}
	p.begin("a", true, "other")
	if p.holds("private 1") || p.holds("private 2") {
		t.Error("a file that is now a secret is still stored")
	}
}

func TestBuildOutputAndRepositories(t *testing.T) {
	p := newProject(t, "out/a", "built", "out/sub/b", "built too", "node_modules/x/i.js", "dependency", ".git/HEAD", "head", "lib/.git/HEAD", "head", "lib/c", "c")
	before := p.tree()
	if point := p.begin("a", false); point.Gap != "" || slices.ContainsFunc([]string{"built", "dependency", "head"}, p.holds) {
		t.Errorf("output or a repository is stored, or missed: %q", point.Gap)
	}
	p.write("out/new", "", ".git/index", "")
	p.remove("out/new", ".git/index")
	wantFiles(t, p.end("a", undo.Ran).Files)

	step := p.step(func() { p.remove("out", "node_modules", "lib") }, "out", "node_modules")
	wantFiles(t, step.Files, "deleted lib/.git!", "deleted lib/c", "deleted node_modules!", "deleted out/a", "deleted out/sub/b")
	p.step(func() {})
	must(t, p.Prune(ctx, time.Now()))
	p.undo(undo.Request{Step: step.ID})
	maps.DeleteFunc(before, func(name, _ string) bool {
		return strings.HasPrefix(name, "node_modules") || strings.HasPrefix(name, "lib/.git")
	})
	p.wantTree(before)

	p.write("node_modules/x/i.js", "1", "node_modules/x/j.js", "untouched")
	p.begin("a", true, "node_modules/x/i.js")
	p.write("node_modules/x/i.js", "2")
	p.undo(undo.Request{Step: p.end("a", undo.Ran).ID})
	if p.wantText("node_modules/x/i.js", "1"); p.holds("untouched") {
		t.Error("all of the dependency was stored for one edit")
	}
}

func TestPastALimitThePointIsIncomplete(t *testing.T) {
	for want, lower := range map[string]func(*undo.Limits){
		"is too large":        func(l *undo.Limits) { l.FileBytes = 5 },
		"big lies past the":   func(l *undo.Limits) { l.ProjectBytes = 5 },
		"z/sub lies past the": func(l *undo.Limits) { l.ProjectEntries = 1 },
	} {
		p := newProject(t, "a", "1", "z/sub/big", "123456")
		lower(&p.Limits)
		if gap := p.begin("a", false).Gap; !strings.Contains(gap, want) {
			t.Errorf("got %q, want %q", gap, want)
		}
		p.remove("a", "z")
		step := p.end("a", undo.Ran)
		plan := p.plan(undo.Request{Step: step.ID})
		if step.Files[len(step.Files)-1].Lost == "" || !slices.Contains(plan.Notes, step.Gap) {
			t.Errorf("%s: nothing tells of the loss: %+v", want, plan)
		}
		p.undo(undo.Request{Step: step.ID})
		p.wantText("a", "1")
	}
}

func TestADatabaseComesBackWithItsLog(t *testing.T) {
	p := newProject(t)
	open := func() *sql.DB {
		db, err := sql.Open("sqlite", p.path("app.db")+"?_pragma=journal_mode(WAL)")
		must(t, err)
		t.Cleanup(func() { db.Close() })
		return db
	}
	run := func(db *sql.DB, statements string) {
		_, err := db.Exec(statements)
		must(t, err)
	}
	db := open()
	run(db, "CREATE TABLE orders (n); INSERT INTO orders VALUES (1), (2)")
	step := p.step(func() { run(db, "DELETE FROM orders") })
	wantFiles(t, step.Files, "changed app.db-wal")

	// Closing moves the log into the database, which the old log then no longer fits.
	must(t, db.Close())
	r := undo.Request{Step: step.ID, File: step.Files[0].ID}
	wantItems(t, p.plan(r), "revert app.db?", "restore app.db-wal?")
	r.Edited = undo.Overwrite
	p.undo(r)
	var count int
	var health string
	must(t, open().QueryRow("SELECT count(*), (SELECT * FROM pragma_integrity_check) FROM orders").Scan(&count, &health))
	if count != 2 || health != "ok" {
		t.Errorf("got %d rows, %s", count, health)
	}
}

func noise(seed uint64, size int) string {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8), byte(seed >> 16)}).Read(content)
	return string(content)
}

func TestContentIsStoredOnceAndPruned(t *testing.T) {
	const size = 1 << 20
	big := noise(1, size)
	p := newProject(t, "big", big, "copy", big)
	wantSize := func(least, most int64) {
		t.Helper()
		if got, err := p.Size(); err != nil || got < least || got > most {
			t.Fatalf("the store has %d bytes, %v", got, err)
		}
	}
	first := p.step(func() { p.write("big", "shifted"+big) })
	wantSize(size, size*3/2)
	p.step(func() { p.write("big", noise(2, size), "copy", "") })
	p.step(func() {})
	p.step(func() {})
	last := p.step(func() { p.write("big", noise(3, size)) })

	p.Limits.TotalBytes = size * 11 / 4
	must(t, p.Prune(ctx, time.Now()))
	wantSize(2*size, p.Limits.TotalBytes)
	if _, err := p.Plan(ctx, undo.Request{Step: first.ID}); !errors.Is(err, undo.ErrGone) {
		t.Error("the oldest step stayed:", err)
	}
	p.undo(undo.Request{Step: last.ID})
	p.wantText("big", noise(2, size))

	must(t, p.Prune(ctx, time.Now().Add(p.Limits.Age+time.Hour)))
	wantSize(0, size/8)
	p.undo(undo.Request{Step: p.step(func() { p.remove("big") }).ID})
	p.wantText("big", noise(2, size))
}

func TestClearingMendsADamagedStore(t *testing.T) {
	p := newProject(t, "a", "1")
	p.step(func() {})
	p.restart()
	testkit.Save(t, p.data+"/undo/points.db", noise(1, 8192))
	if point := p.Take(ctx, undo.Intent{Roots: []string{p.root}, Anywhere: true}); point.Err == nil || point.Gap == "" {
		t.Fatal("a damaged store gave a point")
	}
	must(t, p.Clear())
	p.undo(undo.Request{Step: p.step(func() { p.remove("a") }).ID})
	p.wantText("a", "1")
}

func TestTheProjectsOwnFolderComesBack(t *testing.T) {
	p := newProject(t, "src/a", "1")
	before := p.tree()
	p.undo(undo.Request{Step: p.step(func() { p.remove("") }).ID})
	p.wantTree(before)
}

func TestTheDataFolderIsNotCopiedIntoItself(t *testing.T) {
	home := newProject(t).root
	p := projectAt(t, home, home+"/data")
	p.write("data/history.db", "words", "a", "1")
	wantFiles(t, p.step(func() { p.write("a", "2") }).Files, "changed a")
	if p.holds("words") {
		t.Error("the history is stored")
	}
}
