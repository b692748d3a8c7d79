package keys

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The library keeps its connection to the bus, so one test walks through all three states.
func TestWithAndWithoutAKeyring(t *testing.T) {
	for _, program := range []string{"dbus-daemon", "gnome-keyring-daemon"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf(`%s is not installed; "make test" installs it`, program)
		}
	}
	home, err := os.MkdirTemp("", "keys") // short enough for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	address := "unix:path=" + filepath.Join(home, "bus")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_RUNTIME_DIR=" + home, "DBUS_SESSION_BUS_ADDRESS=" + address}
		return cmd
	}
	start := func(cmd *exec.Cmd) {
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		})
	}
	const origin, key = "https://llm.example", "key-0001"
	wantNone := func(state string) {
		if _, err := Get(t.Context(), origin); !errors.Is(err, ErrNoKeyring) || !errors.Is(Set(t.Context(), origin, key), ErrNoKeyring) {
			t.Fatalf("%s: %v", state, err)
		}
	}
	wantNone("with no bus")

	// With no service folders, the bus starts nothing by itself.
	config := filepath.Join(home, "bus.conf")
	if err := os.WriteFile(config, []byte(`<busconfig><type>session</type><listen>`+address+`</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`), 0o600); err != nil {
		t.Fatal(err)
	}
	bus := command("dbus-daemon", "--config-file="+config, "--print-address")
	ready, _ := bus.StdoutPipe()
	start(bus)
	if _, err := bufio.NewReader(ready).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	wantNone("with no keyring on the bus")

	daemon := command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin = strings.NewReader("password")
	start(daemon)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := Set(t.Context(), origin, key); err == nil {
			break
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
	want := func(origin, key string) {
		t.Helper()
		if got, err := Get(t.Context(), origin); got != key || err != nil {
			t.Errorf("%s has %q, %v", origin, got, err)
		}
	}
	want(origin, key)
	want("https://other.example", "")
	for range 2 {
		if err := Delete(t.Context(), origin); err != nil {
			t.Error(err)
		}
	}
	want(origin, "")
}
