package history

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// smallDisk returns a folder that is a file system of 2 MB. Mounting needs a
// namespace, so the test runs again in a child process, and the parent gets "".
func smallDisk(t *testing.T) string {
	const marker = "HISTORY_TEST_DISK"
	if dir := os.Getenv(marker); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=2m"); err != nil {
			t.Skip("cannot mount a small disk:", err)
		}
		return dir
	}
	child := exec.Command(must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"="+t.TempDir())
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := child.CombinedOutput()
	if child.ProcessState == nil {
		t.Skip("no user namespaces:", err)
	}
	if err != nil || testing.Verbose() {
		t.Logf("%s", out)
	}
	check(t, err)
	return ""
}

// fill leaves room bytes free on the disk, and returns what frees the rest.
func fill(t *testing.T, disk string, room int64) (free func()) {
	filler := filepath.Join(disk, "filler")
	if os.WriteFile(filler, make([]byte, 4<<20), 0o600) == nil {
		t.Fatal("the disk is not small")
	}
	check(t, os.Truncate(filler, must(os.Stat(filler)).Size()-room))
	return func() { check(t, os.Remove(filler)) }
}

func TestOpenOnADiskThatTakesNoWrites(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	remount := func(flags uintptr) {
		check(t, syscall.Mount("", disk, "", syscall.MS_REMOUNT|syscall.MS_BIND|flags, ""))
	}
	for _, trouble := range []struct {
		name, message string
		begin         func() (end func())
	}{
		{"full", "the disk is full", func() func() { return fill(t, disk, 0) }},
		{"read-only", "cannot be opened for writing", func() func() { remount(syscall.MS_RDONLY); return func() { remount(0) } }},
	} {
		for _, before := range []string{"nothing", "a history"} {
			t.Run(trouble.name+" with "+before, func(t *testing.T) {
				path := filepath.Join(disk, trouble.name+before, "history.db")
				var stored []int64
				if before == "a history" {
					s := openAt(t, path)
					stored = []int64{must(s.Add(command("git push", Allowed)))}
					check(t, s.SaveThread("t1", Thread{Words: []string{"never push"}}))
					check(t, s.Close())
				}
				end := trouble.begin()
				s := openAt(t, path)
				expectFault(t, s.Problems()[0], trouble.message, "")
				_, err := s.Add(command("ls", Allowed))
				expectFault(t, err, trouble.message, "")
				if got := ids(t, s, Filter{Search: "push"}); !slices.Equal(got, stored) || len(must(s.Thread("t1")).Words) != len(stored) {
					t.Errorf("read %v, want %v and its thread", got, stored)
				}

				end()
				want := append([]int64{must(s.Add(command("ls", Allowed)))}, stored...)
				if got := ids(t, s, Filter{}); !slices.Equal(got, want) || len(s.Problems()) > 0 {
					t.Errorf("afterwards: %v, want %v; problems: %v", got, want, s.Problems())
				}
			})
		}
	}
}

// With more and more room, the disk fills up at each stage of the upgrade in turn.
func TestAFullDiskDuringTheUpgradeLosesNothing(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	failed := 0
	for room := int64(0); room <= 256<<10; room += 16 << 10 {
		path := version2(t, disk)
		free := fill(t, disk, room)
		s := openAt(t, path)
		if s.catchUp(t.Context()) != nil {
			failed++
		}
		expectVersion2Content(t, s)
		free()
		check(t, s.catchUp(t.Context()))
		expectVersion2Content(t, s)
		check(t, s.Close())
	}
	if failed < 4 {
		t.Errorf("only %d upgrades met a full disk", failed)
	}
}
