//go:build real && linux

package webkit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// window is the desktop program under WebDriver.
type window struct {
	*e2e.Rig
	t       testing.TB
	session string
	pid     string
	// launched is when the program was executed.
	launched time.Time
	stop     func()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t testing.TB) *e2e.Rig {
	r := e2e.New(t)
	r.Desktop()
	return r
}

// launcher writes a script that notes its process and time, and becomes the program with the preload.
func launcher(t testing.TB) (script, note string) {
	dir := t.TempDir()
	preload, script, note := filepath.Join(dir, "automation.so"), filepath.Join(dir, "launch"), filepath.Join(dir, "note")
	const compile = `cc -shared -fPIC -o "$0" testdata/automation.c $(pkg-config --cflags --libs webkit2gtk-4.1)`
	if out, err := exec.Command("sh", "-c", compile, preload).CombinedOutput(); err != nil {
		t.Fatalf("compiling the preload: %v\n%s", err, out)
	}
	text := fmt.Sprintf("#!/bin/sh\necho $$ $(date +%%s%%N) >%q\nLD_PRELOAD=%q exec %q\n", note, preload, e2e.Program(t, e2e.Windowed))
	check(t, os.WriteFile(script, []byte(text), 0o700))
	return script, note
}

// open starts the desktop program and waits for its first screen.
func open(t testing.TB, r *e2e.Rig) *window {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := free.Addr().(*net.TCPAddr)
	check(t, free.Close())
	driver := r.Command("WebKitWebDriver", "--host=127.0.0.1", "--port="+strconv.Itoa(address.Port))

	script, note := launcher(t)
	w := &window{Rig: r, t: t, session: "http://" + address.String(), stop: r.Start(driver)}
	r.Wait("WebKitWebDriver", func() bool { _, err := w.send("GET", "/status", nil); return err == nil })
	options := e2e.Object{"webkitgtk:browserOptions": e2e.Object{"binary": script, "args": []string{}}}
	created, err := w.send("POST", "/session", e2e.Object{"capabilities": e2e.Object{"alwaysMatch": options}})
	check(t, err)
	w.session += "/session/" + created.Get("sessionId").Str

	var nanoseconds int64
	_, err = fmt.Sscan(r.Read(note), &w.pid, &nanoseconds)
	check(t, err)
	w.launched = time.Unix(0, nanoseconds)
	w.until("the first screen", `return !!document.querySelector("h1")`)
	return w
}

var driverClient = &http.Client{Timeout: e2e.Patience}

func (w *window) send(method, path string, body any) (gjson.Result, error) {
	var payload bytes.Buffer
	if body != nil {
		check(w.t, json.NewEncoder(&payload).Encode(body))
	}
	request, err := http.NewRequest(method, w.session+path, &payload)
	check(w.t, err)
	response, err := driverClient.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s", method, path, text)
	}
	return gjson.GetBytes(text, "value"), err
}

// run runs the body of a function in the page.
func (w *window) run(script string, args ...any) (gjson.Result, error) {
	return w.send("POST", "/execute/sync", e2e.Object{"script": script, "args": append([]any{}, args...)})
}

// until waits for a script to return something true, and returns that.
func (w *window) until(what, script string, args ...any) (value gjson.Result) {
	w.t.Helper()
	w.Wait(what, func() bool {
		var err error
		value, err = w.run(script, args...)
		return err == nil && (value.Bool() || value.IsObject())
	})
	return value
}

// see waits until the text is on the page.
func (w *window) see(text string) {
	w.t.Helper()
	w.until(strconv.Quote(text), shown("body", text))
}

// findControl returns a control that is shown and enabled, and whose name starts with the text. A dialog hides all others.
const findControl = `
	const root = document.querySelector("dialog[open]") ?? document;
	const found = [...root.querySelectorAll("button, a, summary, input, textarea")].find((e) =>
		e.offsetParent && !e.closest("[data-ended]") && !e.disabled && e.ariaDisabled !== "true" &&
		(e.ariaLabel ?? e.labels?.[0]?.textContent ?? e.innerText).trim().startsWith(arguments[0]));
	found?.scrollIntoView({ block: "nearest" });
	return found ?? false;`

func elementPath(element gjson.Result) string { return "/element/" + element.Get("element-*").Str }

func (w *window) find(name string) (path string) {
	w.t.Helper()
	return elementPath(w.until("the control "+name, findControl, name))
}

// click tries again while WebKit finds the control covered or on the move.
func (w *window) click(name string) {
	w.t.Helper()
	w.Wait("a click on "+name, func() bool {
		_, err := w.send("POST", w.find(name)+"/click", e2e.Object{})
		return err == nil
	})
}

// press clicks a control until a script reports the effect. A click is lost if the
// page moves under it, and an ask's buttons rest for a moment after they have moved.
func (w *window) press(name, effect string) {
	w.t.Helper()
	w.find(name)
	var clicked time.Time
	w.Wait("the effect of "+name, func() bool {
		if w.holds(effect) {
			return true
		}
		if control, err := w.run(findControl, name); err == nil && control.IsObject() && time.Since(clicked) > 3*time.Second {
			_, _ = w.send("POST", elementPath(control)+"/click", e2e.Object{})
			clicked = time.Now()
		}
		return false
	})
}

// holds reports whether a script returns true.
func (w *window) holds(script string) bool {
	value, err := w.run(script)
	return err == nil && value.Bool()
}

// activate clicks a control exactly once, by script. A click by position could hit a neighbour while the page moves.
func (w *window) activate(name string) {
	w.t.Helper()
	w.until("the control "+name, `const control = (function () {`+findControl+`}).apply(null, arguments);
		if (!control || control.ariaBusy) return false;
		control.click();
		return true;`, name)
}

// shown is a script that reports whether an element that matches the selector is shown, and holds the text.
func shown(selector, text string) string {
	return fmt.Sprintf(`return [...document.querySelectorAll(%q)].some((e) => e.offsetHeight && e.innerText.includes(%q))`, selector, text)
}

const (
	noAskWaits = `return !document.querySelector("article:not([data-ended])")`
	noDialog   = `return !document.querySelector("dialog[open]")`
)

func (w *window) fill(name, text string) {
	w.t.Helper()
	// A key that a busy machine lets go of late is repeated, so the text is checked and typed again.
	const holds = `const field = (function () {` + findControl + `}).apply(null, arguments);
		if (field.value === arguments[1]) return true;
		field.focus();
		field.select();
		document.execCommand("insertText", false, arguments[1]);
		return false;`
	_, err := w.send("POST", w.find(name)+"/value", e2e.Object{"text": text})
	check(w.t, err)
	w.until("the text of "+name, holds, name, text)
}

// onScreen returns the X window of a process, or "" while it shows none.
func onScreen(r *e2e.Rig, pid string) string {
	return findWindow(r, "--pid", pid, "--name", "^Chaperone$")
}

// findWindow returns a visible X window that meets all of xdotool's search terms, or "".
func findWindow(r *e2e.Rig, terms ...string) string {
	id, _ := r.Command("xdotool", append([]string{"search", "--all", "--onlyvisible", "--limit", "1"}, terms...)...).Output()
	return strings.TrimSpace(string(id))
}

// pressKeys gives an X window the keyboard and presses keys. It fails if the window has gone, or is slow to come forward.
func pressKeys(r *e2e.Rig, id string, keys ...string) (ok bool) {
	return r.Command("timeout", append([]string{"5", "xdotool", "windowactivate", "--sync", id, "key"}, keys...)...).Run() == nil
}

// repeat does something again after each pause until done, where nothing tells when a program is ready for it.
func repeat(r *e2e.Rig, what string, pause time.Duration, try func(), done func() bool) {
	var tried time.Time
	r.Wait(what, func() bool {
		if done() {
			return true
		}
		if time.Since(tried) > pause {
			try()
			tried = time.Now()
		}
		return false
	})
}

// closeWindow does what the close button does.
func closeWindow(r *e2e.Rig, pid string) {
	r.Wait("the window to close", func() bool {
		id := onScreen(r, pid)
		if id != "" {
			pressKeys(r, id, "alt+F4")
		}
		return id == ""
	})
}

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}
