package undo_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"chaperone/app/testing/testkit"
	"chaperone/app/undo"
)

// TestVictim is the process that the tests below kill.
func TestVictim(t *testing.T) {
	job := strings.Split(os.Getenv("UNDO_VICTIM"), "\n")
	if len(job) != 3 {
		t.Skip("it runs only as another test's child")
	}
	p := projectAt(t, job[1], job[2])
	if job[0] == "undo" {
		p.undo(undo.Request{Step: 1})
		return
	}
	count := 0
	p.Store = undo.New(p.data, func(root string) undo.Exclusions {
		exclusions := p.exclusions(root)
		exclusions.Secret = func(string) bool {
			switch count++; count {
			case 50:
				time.Sleep(300 * time.Millisecond) // so that a part is committed
			case 100:
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			}
			return false
		}
		return exclusions
	})
	p.begin("victim", false)
}

func (p *project) victim(job string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^TestVictim$")
	cmd.Env = append(os.Environ(), "UNDO_VICTIM="+job+"\n"+p.root+"\n"+p.data)
	return cmd
}

func (p *project) fill(text string) {
	for i := range 150 {
		p.write(fmt.Sprintf("d%d/f%03d", i/40, i), fmt.Sprint(text, i))
	}
}

func (p *project) killInAPoint() {
	if err := p.victim("point").Run(); err == nil || !strings.Contains(err.Error(), "killed") {
		p.t.Fatal("the child was not killed:", err)
	}
}

func TestKilledInAPoint(t *testing.T) {
	p := newProject(t)
	p.fill("old")
	before := p.tree()
	p.killInAPoint()

	// The second kill comes while the changes of an open step are being recorded.
	p.begin("a", false)
	p.fill("new")
	p.killInAPoint()
	step := p.end("a", undo.Ran)
	if len(step.Files) != 150 {
		t.Errorf("the step has %d files", len(step.Files))
	}
	p.undo(undo.Request{Step: step.ID})
	p.wantTree(before)
}

func TestKilledInAnUndo(t *testing.T) {
	for name, event := range map[string]uint32{"while it writes": unix.IN_CREATE, "while it renames": unix.IN_MOVED_TO} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.fill("old")
			before := p.tree()
			step := p.step(func() { p.fill("new") })
			after := p.tree()

			watch, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
			must(t, err)
			events := os.NewFile(uintptr(watch), "inotify")
			defer events.Close()
			_, err = unix.InotifyAddWatch(watch, p.path("d0"), event)
			must(t, err)
			child := p.victim("undo")
			must(t, child.Start())
			must(t, events.SetReadDeadline(time.Now().Add(2*time.Minute)))
			_, err = events.Read(make([]byte, 4096))
			_ = child.Process.Kill()
			_ = child.Wait()
			must(t, err)

			now := p.tree()
			for name := range after {
				if now[name] != before[name] && now[name] != after[name] {
					t.Fatalf("%s is neither old nor new: %q", name, now[name])
				}
			}
			// The part that was done can be taken back, and the whole can be done again.
			p.undo(undo.Request{Step: step.ID + 1})
			p.wantTree(after)
			p.undo(undo.Request{Step: step.ID})
			p.wantTree(before)
		})
	}
}

func TestTheStoresDiskIsFull(t *testing.T) {
	disk := testkit.SmallDisk(t)
	if disk == nil {
		return
	}
	p := projectAt(t, t.TempDir(), disk.Dir+"/data")
	p.write("work", "precious")
	step := p.step(func() { p.write("work", "broken") })
	p.restart()

	free := disk.Fill(64 << 10)
	p.write("work", noise(1, 1<<20))
	mine := p.tree()
	point := p.Take(ctx, undo.Intent{Thread: "a", Roots: []string{p.root}, Anywhere: true})
	if point.Err == nil || !strings.Contains(point.Gap, "full") {
		t.Errorf("got a point: %q", point.Gap)
	}
	// With no room for a copy of the user's edit, it is not overwritten.
	r := undo.Request{Step: step.ID, Edited: undo.Overwrite}
	if _, err := p.Undo(ctx, r, ""); err == nil || !strings.Contains(err.Error(), "full") {
		t.Error(err)
	}
	p.wantTree(mine)

	free()
	id := p.undo(r)
	p.wantText("work", "precious")
	p.undo(undo.Request{Step: id})
	p.wantTree(mine)
}

func TestTheProjectsDiskIsFull(t *testing.T) {
	disk := testkit.SmallDisk(t)
	if disk == nil {
		return
	}
	p := projectAt(t, disk.Dir+"/shop", t.TempDir())
	p.write("a", "old", "z/big", noise(1, 1<<20))
	before := p.tree()
	r := undo.Request{Step: p.step(func() { p.write("a", "new", "z/big", "cut") }).ID}
	after := p.tree()

	free := disk.Fill(256 << 10)
	if id, err := p.Undo(ctx, r, p.plan(r).Digest); id != 0 || err == nil || !strings.Contains(err.Error(), "no space") || !maps.Equal(after, p.tree()) {
		t.Errorf("got step %d and %v, or the project changed", id, err)
	}
	free()
	p.undo(r)
	p.wantTree(before)
}
