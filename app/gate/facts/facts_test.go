package facts_test

import (
	"os"
	"path"
	"reflect"
	"slices"
	"testing"
	"time"

	"chaperone/app/gate/facts"
	"chaperone/engine"
	"chaperone/engine/effect"
)

// settle waits until the files are old enough for answers about them to be cached.
func settle() { time.Sleep(80 * time.Millisecond) }

func TestResolve(t *testing.T) {
	dir := repository(t)
	must(t, os.Symlink("src/deep", dir+"/dangling"))
	must(t, os.Symlink(path.Dir(dir), dir+"/src/up"))
	must(t, os.Symlink("loop", dir+"/loop"))
	disk := facts.New().For(nil)
	for name, want := range map[string]string{
		"/src/./main.go":     dir + "/src/main.go",
		"/dangling/new":      dir + "/src/deep/new",
		"/src/up/shop/a.txt": dir + "/a.txt",
		"/src/up/../x":       path.Dir(path.Dir(dir)) + "/x",
		"/absent/../a.txt":   dir + "/a.txt",
		"/loop":              dir + "/loop",
	} {
		if got := disk.Resolve(dir + name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	if got := disk.Stat(dir + "/dangling"); got.Exists || !got.Link {
		t.Errorf("a dangling link: %+v", got)
	}
}

// The first path that is asked about takes a quicker way, which must give the same answers.
func TestResolvingARootFirst(t *testing.T) {
	dir := repository(t)
	link := path.Dir(dir) + "/link"
	must(t, os.Symlink(dir, link))
	for root, want := range map[string]string{dir: dir, link: dir, link + "/src": dir + "/src", dir + "/a.txt": dir + "/a.txt"} {
		disk := facts.New().For(nil)
		if got := disk.Resolve(root); got != want || disk.Stat(root).Dir == (root == dir+"/a.txt") {
			t.Errorf("%s: got %s, %+v", root, got, disk.Stat(root))
		}
		if entries, ok := disk.List(path.Dir(dir)); !ok || len(entries) != 2 || disk.Resolve(link+"/a.txt") != dir+"/a.txt" {
			t.Errorf("after %s: the folder above holds %+v", root, entries)
		}
	}
}

func TestRecoverable(t *testing.T) {
	dir := repository(t)
	write(t, dir, "dist/app.js", "", "node_modules/x/i.js", "", "local.db", "", "build/state.db", "", "new/b.txt", "b", "out/report.txt", "mine")
	disk := facts.New()
	expect := func(name string, want bool) {
		t.Helper()
		if got := disk.For(nil).Recoverable(dir + name); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	settle()
	for name, want := range map[string]bool{
		"/a.txt": true, "/src": true, "/[id].go": true, "/dist": true, "/dist/app.js": true, "/node_modules": true, "/absent": true,
		"/local.db": false, "/build": false, "/new": false, "/out": false, "/.git": false, "": false,
	} {
		expect(name, want)
	}

	write(t, dir, "a.txt", "a\r\n")
	expect("/a.txt", true)
	write(t, dir, "a.txt", "b\n")
	expect("/a.txt", false)
	git(t, dir, "add", "a.txt")
	expect("/a.txt", false)
	git(t, dir, "commit", "-m", "second")
	expect("/a.txt", true)
	write(t, dir, ".gitignore", "")
	expect("/dist", false)
}

func TestWhatAThreadMadeIsRecoverableButNotWhatItMoved(t *testing.T) {
	dir := repository(t)
	write(t, dir, "notes.txt", "the user's", "draft.txt", "the user's")
	disk, written := facts.New(), map[string]effect.Origin{}
	do := func(files ...effect.Access) {
		for i := range files {
			files[i].Path = dir + "/" + files[i].Path
		}
		for file, origin := range disk.Writes(written, engine.Decision{Parts: []engine.PartDecision{{Part: effect.Part{Files: files}}}}) {
			written[file] = origin
			write(t, "/", file, "changed")
		}
	}
	do(effect.Access{Op: effect.OpReplace, Path: "new.sh"})
	do(effect.Access{Op: effect.OpReplace, Path: "got.sh", Download: true})
	do(effect.Access{Op: effect.OpChange, Path: "a.txt"})
	do(effect.Access{Op: effect.OpChange, Path: "draft.txt"})
	do(effect.Access{Op: effect.OpMove, Path: "notes.txt"}, effect.Access{Op: effect.OpReplace, Path: "dist/notes.txt"})

	view := disk.For(written)
	for _, r := range []struct {
		name        string
		origin      effect.Origin
		recoverable bool
	}{
		{"new.sh", effect.Created, true}, {"got.sh", effect.Downloaded, true}, {"a.txt", effect.Changed, true},
		{"draft.txt", effect.Changed, false}, {"dist", effect.Changed, false}, {"src", effect.Untouched, true},
	} {
		if origin, recoverable := view.Origin(dir+"/"+r.name), view.Recoverable(dir+"/"+r.name); origin != r.origin || recoverable != r.recoverable {
			t.Errorf("%s: got %q, %v", r.name, origin, recoverable)
		}
	}
}

func TestRepo(t *testing.T) {
	dir := repository(t)
	git(t, dir, "remote", "add", "origin", "https://user:hunter2@example.com/acme/shop.git")
	git(t, dir, "worktree", "add", "-b", "fix", dir+"/copies/fix")
	disk, remotes := facts.New(), map[string]string{"origin": "https://example.com/acme/shop.git"}
	settle()
	for from, want := range map[string]effect.Repo{
		dir + "/src":            {Root: dir, Config: dir + "/.git/config", Branch: "main", Remotes: remotes},
		dir + "/copies/fix/src": {Root: dir + "/copies/fix", Main: dir, Config: dir + "/.git/config", Branch: "fix", Remotes: remotes},
		path.Dir(dir):           {},
	} {
		if got := disk.For(nil).Repo(from); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", from, got, want)
		}
	}
	git(t, dir, "switch", "-c", "next")
	if got := disk.For(nil).Repo(dir).Branch; got != "next" {
		t.Errorf("after a switch the branch is %q", got)
	}
}

func TestLookingRunsNothingThatARepositoryConfigures(t *testing.T) {
	dir := repository(t)
	marker := path.Dir(dir) + "/ran"
	for _, key := range []string{"core.fsmonitor", "filter.x.clean", "core.pager"} {
		git(t, dir, "config", key, "touch "+marker+" #")
	}
	write(t, dir, ".gitattributes", "* filter=x\n", "a.txt", "b\n", "dist/a", "")
	disk := facts.New().For(nil)
	if disk.Recoverable(dir+"/a.txt") || !disk.Ignored(dir+"/dist") || disk.Repo(dir).Branch != "main" {
		t.Error("wrong facts")
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("git ran a configured program")
	}
}

type named string

func (n named) Match(p string) bool { return path.Base(p) == string(n) }

func TestFindSeesChangesAtOnce(t *testing.T) {
	dir := repository(t)
	write(t, dir, "node_modules/x/.env", "", "src/.env", "")
	must(t, os.Symlink("src/.env", dir+"/link"))
	disk := facts.New()
	expect := func(want ...string) {
		t.Helper()
		got, complete := disk.For(nil).Find(dir, named(".env"))
		if slices.Sort(got); !complete || !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	settle()
	expect(dir+"/link", dir+"/src/.env")
	write(t, dir, "build/.env", "")
	expect(dir+"/build/.env", dir+"/link", dir+"/src/.env")
}

func TestAnEmptyGitFolderIsNoRepository(t *testing.T) {
	dir := repository(t)
	must(t, os.Mkdir(dir+"/src/.git", 0o755))
	if got := facts.New().For(nil).Repo(dir + "/src").Root; got != dir {
		t.Errorf("got %s", got)
	}
}
