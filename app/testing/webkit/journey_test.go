//go:build real && linux

package webkit

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"chaperone/app/api"
	"chaperone/app/testing/e2e"
	"chaperone/engine"
	"chaperone/settingswatch"
)

func environment(r *e2e.Rig) func(string) string {
	env := map[string]string{}
	for _, entry := range r.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return func(name string) string { return env[name] }
}

func locations(t testing.TB, r *e2e.Rig) settingswatch.Locations {
	at, err := settingswatch.LocateOn("linux", environment(r))
	check(t, err)
	return at
}

// ask sends a command over the socket, and returns a function that waits for its verdict.
func ask(t testing.TB, r *e2e.Rig, command string) (verdict func() engine.Verdict) {
	input, err := json.Marshal(e2e.Object{"command": command})
	check(t, err)
	client, answers := api.Dial(locations(t, r).Socket), make(chan api.Answer, 1)
	t.Cleanup(client.Close)
	go func() {
		answer, _ := client.Decide(t.Context(), api.Request{Tool: "terminal", Input: input, Workspace: []string{r.Project}})
		answers <- answer
	}()
	return func() engine.Verdict {
		r.Wait("the answer to "+command, func() bool { return len(answers) > 0 })
		return (<-answers).Decision
	}
}

func waitForService(t testing.TB, r *e2e.Rig) {
	client := api.Dial(locations(t, r).Socket)
	defer client.Close()
	r.Wait("the service", func() bool { _, err := client.Status(t.Context()); return err == nil })
}

func TestRealWindow(t *testing.T) {
	r := newRig(t)
	r.Write(r.PolicyFile(), "{\n  // mine\n  \"mode\": \"auto\"\n}\n")
	setScheme := servePortal(t, r, preferDark)
	w := open(t, r)

	const isDark = `return matchMedia("(prefers-color-scheme: dark)").matches === arguments[0]`
	w.until("the desktop's dark style", isDark, true)
	setScheme(noPreference)
	w.until("its light style", isDark, false)

	w.press("Default", shown("[aria-checked=true]", "Default"))
	w.press("Modes", shown("h1", "Modes"))
	w.press("Default, Network", shown("[role=menu]", ""))
	w.press("Ask\n", shown("[aria-label^='Default, Network']", "Ask"))
	policy := settingswatch.Load(locations(t, r)).Policy
	if policy.Mode != "default" || policy.Modes["default"]["network"] != engine.Ask || !strings.Contains(r.Read(r.PolicyFile()), "// mine") {
		t.Fatalf("the policy is now:\n%s", r.Read(r.PolicyFile()))
	}

	for _, screen := range []string{"Rules", "Places", "Reviewer", "Connections", "History", "Settings", "Home"} {
		w.press(screen, shown("h1", screen))
	}

	// An answer in the window takes the notification down.
	verdict := ask(t, r, "./release --tag v2")
	w.until("the ask", shown("article", "./release --tag v2"))
	r.Wait("the notification", func() bool { return r.Notifications() == 1 })
	w.press("Allow once", noAskWaits)
	if got := verdict(); got != engine.Allow {
		t.Errorf("after Allow once: %s", got)
	}
	r.Wait("the notification to go", func() bool { return r.Notifications() == 0 })

	// With the window closed the service goes on, and a notification leads back to its ask.
	w.press("Settings", shown("h1", "Settings"))
	closeWindow(r, w.pid)
	verdict = ask(t, r, "./migrate --reset")
	r.Click("Open Chaperone")
	r.Wait("the window to come up", func() bool { return onScreen(r, w.pid) != "" })
	w.until("the ask", shown("article", "./migrate --reset"))
	w.press("Deny with a note", shown("dialog", "./migrate --reset"))
	w.fill("Note to the agent", "Not on this database.")
	w.press("Deny", noAskWaits)
	if got := verdict(); got != engine.Deny {
		t.Errorf("after Deny: %s", got)
	}

	closeWindow(r, w.pid)
	r.Run(e2e.Program(t, e2e.Windowed))
	r.Wait("a second start to bring the window back", func() bool { return onScreen(r, w.pid) != "" })

	// The program may end before the driver has confirmed the click.
	quit := w.find("Quit")
	r.Wait("the program to end", func() bool {
		_, _ = w.send("POST", quit+"/click", e2e.Object{})
		return !running(w.pid)
	})
	if e2e.Exists(locations(t, r).Socket) {
		t.Error("the socket is still there")
	}
}

func TestRealHiddenStart(t *testing.T) {
	r := newRig(t)
	program := e2e.Program(t, e2e.Windowed)
	// A login may come with no session bus.
	r.Env = append(r.Env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(r.Home, "no-bus"))
	first := r.Command(program, "--hidden")
	stop := r.Start(first)
	pid := strconv.Itoa(first.Process.Pid)
	waitForService(t, r)

	r.Run(program, "--hidden")
	if onScreen(r, pid) != "" {
		t.Error("a hidden start shows the window")
	}
	r.Run(program)
	r.Wait("the window", func() bool { return onScreen(r, pid) != "" })

	stop()
	if !first.ProcessState.Success() || e2e.Exists(locations(t, r).Socket) {
		t.Errorf("after SIGTERM: %v; the socket is left: %t", first.ProcessState, e2e.Exists(locations(t, r).Socket))
	}
}
