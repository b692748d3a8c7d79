//go:build unix

package undo_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"chaperone/app/testing/testkit"
	"chaperone/app/undo"
)

var (
	must = testkit.Must
	ctx  = context.Background()
)

const fakeValue = "fake-value-of-a-secret"

// project is a folder with a store of its own.
type project struct {
	*undo.Store
	t          testing.TB
	root, data string
	// listed are further names of secrets.
	listed []string
}

func newProject(t testing.TB, files ...string) *project {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := projectAt(t, top+"/shop", top+"/data")
	p.write(files...)
	return p
}

func projectAt(t testing.TB, root, data string) *project {
	must(t, os.MkdirAll(root, 0o755))
	p := &project{t: t, root: root, data: data}
	p.restart()
	t.Cleanup(func() { _ = p.Close() })
	return p
}

func (p *project) exclusions(string) undo.Exclusions {
	return undo.Exclusions{
		Secret:      func(file string) bool { return path.Base(file) == ".env" || slices.Contains(p.listed, path.Base(file)) },
		HoldsSecret: func(content []byte) bool { return bytes.Contains(content, []byte(fakeValue)) },
		Output: func(file string, _ fs.FileMode) bool {
			return path.Base(file) == "out" || path.Base(file) == "node_modules"
		},
		Revision: strings.Join(p.listed, " "),
	}
}

func (p *project) restart() {
	limits := undo.DefaultLimits
	// However busy the machine, a test's changes count as prompt.
	limits.Prompt = 30 * time.Minute
	if p.Store != nil {
		limits = p.Limits
		must(p.t, p.Close())
	}
	p.Store = undo.New(p.data, p.exclusions)
	p.Limits = limits
}

func (p *project) path(name string) string { return p.root + "/" + name }

// write takes names and contents in turn. A name that ends in a slash is a folder's.
func (p *project) write(files ...string) {
	p.t.Helper()
	for file := range slices.Chunk(files, 2) {
		must(p.t, os.MkdirAll(path.Dir(p.path(file[0])), 0o755))
		if !strings.HasSuffix(file[0], "/") {
			must(p.t, os.WriteFile(p.path(file[0]), []byte(file[1]), 0o644))
		}
	}
}

func (p *project) remove(names ...string) {
	p.t.Helper()
	for _, name := range names {
		must(p.t, os.RemoveAll(p.path(name)))
	}
}

// begin opens a command's step in a thread. With exact it is a tool's that changes only what it names.
func (p *project) begin(thread string, exact bool, named ...string) *undo.Point {
	p.t.Helper()
	intent := undo.Intent{Thread: thread, Runner: thread, Roots: []string{p.root}, Anywhere: !exact}
	for _, name := range named {
		intent.Named = append(intent.Named, p.path(name))
	}
	point := p.Take(ctx, intent)
	must(p.t, point.Err)
	must(p.t, point.Begin(undo.Release{}))
	return point
}

func (p *project) end(thread string, how undo.Ending) undo.Step {
	p.t.Helper()
	ids, err := p.End(thread, how)
	must(p.t, err)
	return p.get(ids[0])
}

func (p *project) get(id int64) undo.Step {
	p.t.Helper()
	steps, err := p.Steps(ctx, undo.Filter{Step: id})
	must(p.t, err)
	return append(steps, undo.Step{})[0]
}

// step runs a command of the thread "a".
func (p *project) step(command func(), named ...string) undo.Step {
	p.t.Helper()
	p.begin("a", false, named...)
	command()
	return p.end("a", undo.Ran)
}

func (p *project) plan(r undo.Request) undo.Plan {
	p.t.Helper()
	plan, err := p.Plan(ctx, r)
	must(p.t, err)
	return plan
}

func (p *project) undo(r undo.Request) int64 {
	p.t.Helper()
	id, err := p.Undo(ctx, r, p.plan(r).Digest)
	must(p.t, err)
	return id
}

// tree describes everything in the project.
func (p *project) tree() map[string]string {
	p.t.Helper()
	tree := map[string]string{}
	must(p.t, filepath.Walk(p.root, func(file string, info fs.FileInfo, err error) error {
		if err != nil || file == p.root {
			return err
		}
		var content []byte
		target, _ := os.Readlink(file)
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(file)
		}
		tree[strings.TrimPrefix(file, p.root+"/")] = fmt.Sprintf("%v %s%s", info.Mode(), target, content)
		return err
	}))
	return tree
}

func (p *project) wantTree(want map[string]string) {
	p.t.Helper()
	if diff := cmp.Diff(want, p.tree()); diff != "" {
		p.t.Fatalf("the project differs (-want +got):\n%s", diff)
	}
}

func (p *project) wantText(name, want string) {
	p.t.Helper()
	testkit.WantText(p.t, p.path(name), want)
}

// wantFiles takes lines such as "changed a.txt", with "?" after an unsure change and "!" after a lost one.
func wantFiles(t testing.TB, files []undo.File, want ...string) {
	t.Helper()
	var got []string
	for _, f := range files {
		got = append(got, fmt.Sprint(f.Action, " ", f.Path, map[bool]string{true: "?"}[f.Unsure], map[bool]string{true: "!"}[f.Lost != ""]))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the files %q, want %q", got, want)
	}
}

// wantItems takes lines such as "revert a.txt", with "?" after an edited file.
func wantItems(t testing.TB, plan undo.Plan, want ...string) {
	t.Helper()
	var got []string
	for _, item := range plan.Items {
		got = append(got, fmt.Sprint(item.Move, " ", item.Path, map[bool]string{true: "?"}[item.Edited]))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the plan %q, want %q", got, want)
	}
}
