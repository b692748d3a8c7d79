package connect

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAStockZedIsOfferedItsHostedModelsByName(t *testing.T) {
	r := newRig(t, "// Zed settings\n{\n  \"theme\": \"One Dark\"\n}\n")
	before := r.read(r.ZedSettings)
	if g := r.store.Guard(r.zed()); g.Connection == nil || !g.Connection.Hosted || !g.Connection.CanConnect || !strings.Contains(g.Connection.Status, "only while Chaperone is running") {
		t.Fatalf("%+v", g)
	}
	_, err := r.store.PlanConnect("")
	r.wantError(err, "chaperone connect zed.dev")

	notes := strings.Join(r.connect("zed.dev").Preview().Notes, " ")
	global := r.read(r.ZedGlobal)
	if !strings.Contains(notes, "While Chaperone is not running") || !strings.Contains(global, `"credentials_url": "https://zed.dev"`) ||
		!strings.Contains(global, `"server_url": "`+r.store.current().url("zed.dev")+`"`) {
		t.Errorf("%s\n%s", notes, global)
	}
	r.store.Seen("zed.dev")
	models := r.store.GuardedModels(r.zed())
	if upstream, _ := r.store.Upstream("zed.dev"); upstream != "https://zed.dev" || !r.store.Guard(r.zed()).Guarded || !models.Guards(models.Default.Provider, "") {
		t.Errorf("it leads to %s, with %+v", upstream, models)
	}
	r.disconnect("")
	r.want(r.ZedSettings, before)
	if global := r.read(r.ZedGlobal); strings.Contains(global, "_url") {
		t.Errorf("left %s", global)
	}
}

func TestTheUsersOwnServerIsKept(t *testing.T) {
	for before, signIn := range map[string]string{
		`{"server_url": "https://own.example" /* ours */}`:                                   "https://own.example",
		`{"server_url": "https://own.example", "credentials_url": "https://second.example"}`: "https://second.example",
	} {
		r := newRig(t, before)
		r.connect("zed.dev")
		r.replace(r.ZedSettings, r.store.Secret(), strings.Repeat("0", 32))
		r.wantState("zed.dev", Broken)
		r.connect("zed.dev")
		text := r.read(r.ZedSettings)
		if upstream, _ := r.store.Upstream("zed.dev"); upstream != "https://own.example" || strings.Count(text, "https://") != 1 || !strings.Contains(text, signIn) {
			t.Errorf("it leads to %s, with %s", upstream, text)
		}
		r.disconnect("zed.dev")
		r.want(r.ZedSettings, before)
	}
}

func TestSubscriptionsCannotBeGuarded(t *testing.T) {
	r := newRig(t, "{}")
	r.connect("openai")
	for _, name := range []string{"openai-subscribed", "x_ai_subscribed"} {
		if c := r.wantState(name, Unroutable); c.Title == name || r.store.GuardedModels(r.zed()).Guards(name, "any") {
			t.Errorf("%+v", c)
		}
	}
}

func TestAProxyThatWouldGetTheKeyStopsConnecting(t *testing.T) {
	r := newRig(t, `{"proxy": "http://me:fake-password@proxy.example:8080", "agent": {"default_model": {"provider": "openai", "model": "m"}}, "agent_servers": {"a": {"command": "a"}}}`)
	t.Setenv("NO_PROXY", "localhost")
	for goos, mend := range map[string]string{"linux": "export NO_PROXY=", "darwin": "launchctl setenv NO_PROXY ", "windows": "setx NO_PROXY "} {
		r.store.locations.OS = goos
		if fix := r.store.Guard(r.zed()).Fix; !strings.Contains(fix, mend+`"localhost,127.0.0.1"`) {
			t.Errorf("on %s: %s", goos, fix)
		}
	}
	r.store.locations.OS = r.OS
	_, err := r.store.PlanConnect("")
	if r.wantError(err, "NO_PROXY"); strings.Contains(err.Error(), "fake-password") {
		t.Errorf("the proxy's password is in: %v", err)
	}
	r.connect("a")

	t.Setenv("NO_PROXY", "localhost,127.0.0.1")
	r.connect("")
	r.store.Seen("openai")
	r.wantState("openai", Guarded)
	t.Setenv("NO_PROXY", "")
	if g := r.store.Guard(r.zed()); g.Guarded || g.Connection.State != Broken || !strings.Contains(g.Why, "proxy") {
		t.Errorf("%+v", g)
	}
	r.disconnect("")
}

func TestTheRunningZedsEnvironmentCounts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux shows another process's environment")
	}
	r := newRig(t, "{}")
	// A process is named after the link that it was started by.
	program := filepath.Join(t.TempDir(), "zed-editor")
	r.check(os.Symlink("/bin/sh", program))
	whileRunning := func(name, refusal string, env ...string) {
		t.Helper()
		cmd := exec.Command(program, "-c", "echo; read line")
		cmd.Env = env
		input, _ := cmd.StdinPipe()
		output, _ := cmd.StdoutPipe()
		r.check(cmd.Start())
		defer func() { _ = input.Close(); _ = cmd.Wait() }()
		_, _ = output.Read(make([]byte, 1))
		if _, err := r.store.PlanConnect(name); refusal != "" {
			r.wantError(err, refusal)
		} else {
			r.check(err)
		}
	}
	whileRunning("openai", "the variable all_proxy", "HOME="+r.Home, "all_proxy=socks5://proxy.example")
	whileRunning("openai", "", "HOME=/home/other", "all_proxy=socks5://proxy.example")
	whileRunning("zed.dev", "ZED_SERVER_URL", "HOME="+r.Home, "ZED_SERVER_URL=https://own.example")
	t.Setenv("HTTPS_PROXY", "http://proxy.example")
	whileRunning("openai", "", "HOME="+r.Home, "no_proxy=127.0.0.1")
	whileRunning("openai", "the variable HTTPS_PROXY", "HOME="+r.Home)
}
