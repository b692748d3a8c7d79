//go:build real && linux

package webkit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chaperone/app/testing/e2e"
	"chaperone/engine"
	"chaperone/settingswatch"
)

// picker returns GTK's file dialog with the title, or "".
func (w *window) picker(title string) string {
	return findWindow(w.Rig, "--pid", w.pid, "--name", "^"+title+"$")
}

// closePicker waits for the dialog, and presses keys in it until it closes.
func (w *window) closePicker(title string, keys ...string) {
	w.t.Helper()
	var id string
	w.Wait("the dialog "+title, func() bool { id = w.picker(title); return id != "" })
	repeat(w.Rig, title+" to close", time.Second, func() { pressKeys(w.Rig, id, keys...) }, func() bool { return w.picker(title) == "" })
}

// pick enters a path in the dialog, and presses the button with the shortcut.
// The path is pasted, as GTK's completion garbles typing on a busy machine.
func (w *window) pick(title, path, accept string) {
	w.t.Helper()
	w.until("the clipboard", `return window.runtime.ClipboardSetText(arguments[0])`, path)
	w.Wait("the field for a path in "+title, func() bool {
		id := w.picker(title)
		return id != "" && pressKeys(w.Rig, id, "ctrl+l")
	})
	time.Sleep(500 * time.Millisecond) // only saves attempts
	w.closePicker(title, "ctrl+a", "ctrl+v", accept)
}

// pickIntoField picks a path in the home folder for the open dialog's field. GTK drops
// keys while its own field slides in, and then answers with the folder on show.
func (w *window) pickIntoField(button, path string) {
	w.t.Helper()
	w.Wait("the field to hold "+path, func() bool {
		w.activate(button)
		w.pick(button, filepath.Join(w.Home, path), "alt+o")
		w.until("the dialog's answer", `return !document.querySelector("dialog [aria-busy]")`)
		return w.holds(fieldHolds("~/" + path))
	})
}

// fieldHolds is a script that reports whether the open dialog's first field holds the text, and no dialog of GTK's is awaited.
func fieldHolds(text string) string {
	return fmt.Sprintf(`return !document.querySelector("dialog [aria-busy]") && document.querySelector("dialog input")?.value === %q`, text)
}

func TestRealFilePickers(t *testing.T) {
	r := newRig(t)
	r.Write(r.PolicyFile(), e2e.Object{"mode": "auto"})
	r.Env = append(r.Env, "GSETTINGS_BACKEND=memory")
	const secret, store = "shop/.clients é & co.csv", "release builds"
	r.Write(filepath.Join(r.Home, secret), "name\n")
	r.Write(filepath.Join(r.Home, store, "v1.zip"), "")
	w := open(t, r)
	read := "cat '" + filepath.Join(r.Home, secret) + "'"
	if got := ask(t, r, read)(); got != engine.Allow {
		t.Fatalf("before the file is a secret: %s", got)
	}

	w.press("Places", shown("h1", "Places"))
	w.activate("Add a secret")
	w.pickIntoField("Choose a file", secret)
	w.activate("Choose a folder")
	w.closePicker("Choose a folder", "alt+c")
	w.until("the file to outlast a cancelled dialog", fieldHolds("~/"+secret))
	w.activate("Add")
	w.until("the dialog to close", noDialog)
	if got := ask(t, r, read)(); got != engine.Deny {
		t.Errorf("reading the picked secret: %s", got)
	}

	w.activate("Add a store")
	w.pickIntoField("Choose a folder", store)
	w.activate("Add")
	w.until("the dialog to close", noDialog)
	if stores := settingswatch.Load(locations(t, r)).Policy.ArtifactStores; !slices.Equal(stores, []string{"~/" + store}) {
		t.Errorf("the stores are %q", stores)
	}

	w.press("History", shown("h1", "History"))
	w.activate("Export")
	w.activate("Export…")
	exported := filepath.Join(r.Home, store, "my history.csv")
	w.pick("Export the history", exported, "alt+s")
	w.until("the dialog to close", noDialog)
	info, err := os.Stat(exported)
	check(t, err)
	if text := r.Read(exported); strings.Count(text, "\n") != 3 || !strings.Contains(text, secret) || info.Mode().Perm() != 0o600 {
		t.Errorf("the export has the mode %v, and holds:\n%s", info.Mode(), text)
	}

	// WebKit has its own use for Ctrl+Z, which the browser journeys do not meet.
	for _, undone := range []string{store, "clients"} {
		_, err := w.send("POST", w.find("History")+"/value", e2e.Object{"text": "\ue009z\ue000"})
		check(t, err)
		r.Wait("the undo of "+undone, func() bool { return !strings.Contains(r.Read(r.PolicyFile()), undone) })
	}
}
