package connect

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
)

// startKeyring gives the rig a session bus with an unlocked gnome-keyring.
func (r *rig) startKeyring(t *testing.T) {
	for _, program := range []string{"dbus-daemon", "gnome-keyring-daemon"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf(`%s is not installed; "make test" installs it`, program)
		}
	}
	run, err := os.MkdirTemp("", "keys") // short enough for a socket
	r.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(run) })
	address := "unix:path=" + filepath.Join(run, "bus")
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	t.Setenv("HOME", r.Home)
	start := func(cmd *exec.Cmd) {
		cmd.Env = []string{"HOME=" + run, "XDG_RUNTIME_DIR=" + run, "DBUS_SESSION_BUS_ADDRESS=" + address}
		r.check(cmd.Start())
		t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	}
	r.write(filepath.Join(run, "bus.conf"), `<busconfig><type>session</type><listen>`+address+`</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	bus := exec.Command("dbus-daemon", "--config-file="+filepath.Join(run, "bus.conf"), "--print-address")
	ready, _ := bus.StdoutPipe()
	start(bus)
	_, err = bufio.NewReader(ready).ReadString('\n')
	r.check(err)
	daemon := exec.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin = strings.NewReader("password")
	start(daemon)
	for deadline := time.Now().Add(time.Minute); r.store.useKeyring(func(keyring) error { return nil }) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the keyring did not start")
		}
	}
}

// enterKey files a key as Zed does.
func (r *rig) enterKey(url, key string) {
	r.check(r.store.useKeyring(func(k keyring) error {
		return k.call(defaultCollection, secretAPI+"Collection.CreateItem", map[string]dbus.Variant{
			secretAPI + "Item.Label":      dbus.MakeVariant(zedItemLabel),
			secretAPI + "Item.Attributes": dbus.MakeVariant(map[string]string{"url": url, "username": "Bearer"}),
		}, secret{Session: k.session, Value: []byte(key), ContentType: "text/plain"}, true).Err
	}))
}

func (r *rig) wantKey(url, want string) {
	r.t.Helper()
	var got secret
	r.check(r.store.useKeyring(func(k keyring) (err error) {
		if item := k.find(url); item != "" {
			got, err = k.read(item)
		}
		return err
	}))
	if string(got.Value) != want {
		r.t.Fatalf("%s has the key %q, want %q", url, got.Value, want)
	}
}

func TestTheKeyFollowsTheAddress(t *testing.T) {
	const first, second = "https://first.example", "https://second.example"
	r := newRig(t, `{"language_models": {"openai": {"api_url": "`+first+`"}}}`)
	r.startKeyring(t)
	gateway := r.store.current().url("openai")
	wantNote := func(plan *Plan, words string) {
		t.Helper()
		if notes := strings.Join(plan.Preview().Notes, " "); !strings.Contains(notes, words) {
			t.Errorf("no %q in: %s", words, notes)
		}
	}
	wantNote(r.connect("anthropic"), "Enter your Anthropic key")

	r.enterKey(first, "fake-first")
	plan, err := r.store.PlanConnect("openai")
	r.wantKey(gateway, "")
	wantNote(r.apply(plan, err), "copies your OpenAI key")
	r.wantKey(gateway, "fake-first")
	if r.wantState("openai", Waiting).NeedsKey || strings.Contains(r.read(r.store.Path()), "fake-first") {
		t.Error("the key is asked for, or stored")
	}
	r.disconnect("openai")
	r.wantKey(gateway, "")
	r.wantKey(first, "fake-first")

	// One server's key never goes to another.
	r.connect("openai")
	r.replace(r.ZedSettings, gateway, second)
	wantNote(r.connect("openai"), "Enter your OpenAI key")
	r.wantKey(gateway, "")
	r.disconnect("openai")

	// A key that the user entered while connected is theirs.
	r.enterKey(second, "fake-second")
	r.connect("openai")
	r.enterKey(gateway, "fake-renewed")
	r.disconnect("openai")
	r.wantKey(gateway, "fake-renewed")

	r.enterKey(second, "fake-renewed")
	r.enterKey("https://api.x.ai/v1", "fake-third")
	r.connect("openai")
	plan, err = r.store.PlanConnect("x_ai")
	r.check(err)
	r.check(r.store.useKeyring(func(k keyring) error {
		return k.call("/org/freedesktop/secrets", secretAPI+"Service.Lock", []dbus.ObjectPath{defaultCollection}).Err
	}))
	r.wantError(plan.Apply(), "locked")
	r.wantState("x_ai", Off)
	wantNote(r.connect("x_ai"), "Enter your xAI key")
	wantNote(r.disconnect("openai"), "copy of your OpenAI key stays")
}
