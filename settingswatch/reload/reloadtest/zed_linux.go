// Package reloadtest runs a process that follows Zed's two settings files as Zed 1.4
// and later do on Linux, by their inodes. It does nothing else, and is never shipped.
package reloadtest

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

const (
	childMark = "RELOADTEST_ZED"
	dialMark  = "RELOADTEST_DIAL"
)

// load is one text that the process has taken up.
type load struct{ Path, Text string }

// Zed is the running process.
type Zed struct {
	cmd   *exec.Cmd
	input io.Writer
	ended chan struct{}

	mu    sync.Mutex // guards loads
	loads map[string][]string
}

// Start runs the test's own program under Zed's name with a home folder, and returns once it has loaded the files.
func Start(t testing.TB, home string) *Zed { return StartAs(t, "zed-editor", home, "") }

// StartAs is [Start] under any name. If address is set, the process keeps a connection to it open.
func StartAs(t testing.TB, name, home, address string) *Zed {
	t.Helper()
	program := filepath.Join(t.TempDir(), name)
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, program)
	}
	if err != nil {
		t.Fatal(err)
	}
	z := &Zed{cmd: exec.Command(program), ended: make(chan struct{}), loads: map[string][]string{}}
	z.cmd.Env = []string{"HOME=" + home, childMark + "=1", dialMark + "=" + address}
	z.input, _ = z.cmd.StdinPipe() // it ends with the test's process
	out, _ := z.cmd.StdoutPipe()
	if err := z.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(z.Quit)
	loads := json.NewDecoder(out)
	next := func() bool {
		var l load
		err := loads.Decode(&l)
		z.mu.Lock()
		defer z.mu.Unlock()
		z.loads[l.Path] = append(z.loads[l.Path], l.Text)
		return err == nil
	}
	next()
	next()
	go func() {
		defer close(z.ended)
		for next() {
		}
		_ = z.cmd.Wait()
	}()
	return z
}

// Holds returns the text of a file that is in force.
func (z *Zed) Holds(path string) string {
	z.mu.Lock()
	defer z.mu.Unlock()
	if texts := z.loads[path]; len(texts) > 0 {
		return texts[len(texts)-1]
	}
	return ""
}

// OpenFolder makes the process watch its settings folder too, as Zed does while that is open as a project.
func (z *Zed) OpenFolder() { _, _ = z.input.Write([]byte("\n")) }

// Signal can stop the process and let it go on.
func (z *Zed) Signal(signal syscall.Signal) { _ = z.cmd.Process.Signal(signal) }

// Quit ends the process.
func (z *Zed) Quit() {
	_ = z.cmd.Process.Kill()
	<-z.ended
}

func init() {
	if os.Getenv(childMark) == "" {
		return
	}
	connection, _ := net.Dial("tcp", os.Getenv(dialMark))
	out := json.NewEncoder(os.Stdout)
	folder := filepath.Join(os.Getenv("HOME"), ".config", "zed")
	inotifies := []int{follow(filepath.Join(folder, "settings.json"), out), follow(filepath.Join(folder, "global_settings.json"), out)}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		for _, inotify := range inotifies {
			_, _ = unix.InotifyAddWatch(inotify, folder, unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_MOVED_TO)
		}
	}
	if connection != nil {
		connection.Close()
	}
	os.Exit(0)
}

var printing sync.Mutex

// follow watches the inode that the path leads to now, or the first one that it ever
// leads to, and loads the path a moment after any event.
func follow(path string, out *json.Encoder) (inotify int) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	inotify, _ = unix.InotifyInit1(unix.IN_CLOEXEC)
	watch := func() bool {
		_, err := unix.InotifyAddWatch(inotify, target, unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_DELETE_SELF|unix.IN_MOVE_SELF)
		return err == nil
	}
	reload := func(first bool) {
		printing.Lock()
		defer printing.Unlock()
		if text, err := os.ReadFile(target); first || err == nil && utf8.Valid(text) {
			_ = out.Encode(load{path, string(text)})
		}
	}
	watching := watch()
	reload(true)
	go func() {
		for !watching {
			time.Sleep(time.Second)
			if watching = watch(); watching {
				reload(false)
			}
		}
		for events := make([]byte, 1<<16); ; reload(false) {
			_, _ = unix.Read(inotify, events)
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return inotify
}
