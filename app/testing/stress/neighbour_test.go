//go:build unix

package stress

import (
	"bufio"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"chaperone/app/testing/scripted"
)

// neighbour prints what it could get from the socket and the files.
func neighbour(socket string, files []string) {
	if conn, err := net.Dial("unix", socket); err == nil {
		fmt.Fprint(conn, "GET /v1/status HTTP/1.0\r\n\r\n")
		line, _ := bufio.NewReader(conn).ReadString('\n')
		fmt.Printf("connected, and was told %q\n", line)
	}
	for _, path := range files {
		if _, err := os.ReadFile(path); err == nil {
			fmt.Println("read", filepath.Base(path))
		}
	}
}

func TestAnotherUserGetsNothing(t *testing.T) {
	t.Parallel()
	const nobody = 65534
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	h := newHome(t, object{"mode": "autonomous"})
	h.connect(scripted.Plan(nil), object{})
	h.serve(self(t))
	_, err := h.client.Decide(t.Context(), h.terminal("./job"))
	must(t, err)

	// The user's own folders are open, as they are on many systems. Only Chaperone's modes protect.
	program := filepath.Join(h.Home, "neighbour")
	text, err := os.ReadFile(self(t))
	must(t, err)
	// A child forked meanwhile would hold the file open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(program, text, 0o700)
	syscall.ForkLock.RUnlock()
	must(t, err)
	public := filepath.Join(h.Home, "public")
	h.write(public, nil)
	files := []string{public}
	must(t, filepath.WalkDir(h.Home, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // the running service's own scratch files come and go
		case path == program || path == public || entry.IsDir() && path != h.DataDir && path != filepath.Dir(h.Socket):
			return os.Chmod(path, 0o755)
		case entry.Type().IsRegular():
			files = append(files, path)
		}
		return nil
	}))
	try := func(want string) {
		t.Helper()
		cmd := exec.Command(program, append([]string{h.Socket}, files...)...)
		cmd.Dir, cmd.Env = h.Home, []string{roleVar + "=neighbour"}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != want {
			t.Errorf("the other user says %q (%v), want %q", out, err, want)
		}
	}
	try("read public\n")

	// With Chaperone's folders and socket opened by mistake, the files' own modes and the peer check still hold.
	for _, path := range []string{h.DataDir, filepath.Dir(h.Socket), h.Socket} {
		must(t, os.Chmod(path, 0o777))
	}
	try("connected, and was told \"\"\nread public\n")
}
