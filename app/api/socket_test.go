//go:build unix

package api_test

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/api"
)

func serveStatus(t *testing.T, path string) *api.Server {
	t.Helper()
	listener, err := api.Listen(path)
	must(t, err)
	server := api.NewServer(api.Options{})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	_, err = api.Dial(path).Status(t.Context())
	must(t, err)
	return server
}

func TestSocketAndFolderArePrivate(t *testing.T) {
	path := shortSocket(t)
	must(t, os.Mkdir(filepath.Dir(path), 0o755))
	server := serveStatus(t, path)
	for name, want := range map[string]fs.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		info, err := os.Stat(name)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
	must(t, server.Close())
	if _, err := os.Lstat(path); err == nil {
		t.Error("the socket outlives the server")
	}
}

func TestSharedFolderIsRefusedAndLeftAsItIs(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o777|fs.ModeSticky))
	if _, err := api.Listen(filepath.Join(dir, "s")); err == nil || !strings.Contains(err.Error(), "XDG_RUNTIME_DIR") {
		t.Errorf("got %v", err)
	}
	if info, _ := os.Stat(dir); info.Mode().Perm() != 0o777 {
		t.Errorf("the folder now has mode %v", info.Mode())
	}
}

func TestOnlyADeadSocketIsReplaced(t *testing.T) {
	path := shortSocket(t)
	must(t, os.Mkdir(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte("mine"), 0o600))
	if _, err := api.Listen(path); err == nil {
		t.Fatal("a file was replaced")
	}
	must(t, os.Remove(path))

	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	must(t, err)
	dead.SetUnlinkOnClose(false)
	dead.Close()
	if _, err := api.Dial(path).Status(t.Context()); !errors.Is(err, api.ErrDown) {
		t.Errorf("a dead socket gives %v", err)
	}
	serveStatus(t, path)
	if _, err := api.Listen(path); !errors.Is(err, api.ErrRunning) {
		t.Errorf("a live socket gives %v", err)
	}
}

func TestLongPathWorks(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("längerer Name ", 12), "chaperone.sock")
	serveStatus(t, path)
	if _, err := os.Lstat(path); err != nil {
		t.Error(err)
	}
}
