package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Disk is a real file system of 4 MB that only the test sees.
type Disk struct {
	Dir string
	t   *testing.T
}

// SmallDisk mounts a [Disk]. That needs a private namespace, so the test runs again
// in a child process, and the parent gets nil. It skips the test where that is not permitted.
func SmallDisk(t *testing.T) *Disk {
	const marker = "TESTKIT_DISK"
	if dir := os.Getenv(marker); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m,mode=700"); err != nil {
			t.Skip("cannot mount a small disk:", err)
		}
		return &Disk{dir, t}
	}
	child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	child.Env = append(os.Environ(), marker+"="+t.TempDir())
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch out, err := child.CombinedOutput(); {
	case child.ProcessState == nil:
		t.Skip("no user namespaces:", err)
	case err != nil:
		t.Fatalf("%v\n%s", err, out)
	case strings.Contains(string(out), "--- SKIP"):
		t.Skipf("%s", out)
	}
	return nil
}

// Fill leaves room bytes free, and returns what frees the rest.
func (d *Disk) Fill(room int64) (free func()) {
	filler := filepath.Join(d.Dir, "filler")
	if os.WriteFile(filler, make([]byte, 8<<20), 0o600) == nil {
		d.t.Fatal("the disk is not small")
	}
	info, err := os.Stat(filler)
	Must(d.t, err)
	Must(d.t, os.Truncate(filler, info.Size()-room))
	return func() { Must(d.t, os.Remove(filler)) }
}

// ReadOnly mounts the disk read-only, and returns what makes it writable again.
func (d *Disk) ReadOnly() (undo func()) {
	remount := func(flags uintptr) {
		Must(d.t, syscall.Mount("", d.Dir, "", syscall.MS_REMOUNT|syscall.MS_BIND|flags, ""))
	}
	remount(syscall.MS_RDONLY)
	return func() { remount(0) }
}
