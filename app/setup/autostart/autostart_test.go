//go:build !windows

package autostart

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEnableAndDisable(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	expect := func(want bool) {
		t.Helper()
		if on, err := Enabled(); on != want || err != nil {
			t.Fatalf("Enabled() = %v, %v; want %v", on, err, want)
		}
	}
	check(t, Disable())
	expect(false)
	check(t, Enable())
	expect(true)

	path := fileFor(runtime.GOOS, home, "").path
	content, err := os.ReadFile(path)
	check(t, err)
	check(t, os.WriteFile(path, append(content, "X-GNOME-Autostart-enabled=false\n"...), 0o644))
	expect(false)
	check(t, Enable())
	expect(true)
	check(t, Disable())
	expect(false)
}

func TestTheDesktopProgramIsPreferred(t *testing.T) {
	dir := t.TempDir()
	plain, desktop := filepath.Join(dir, "chaperone"), filepath.Join(dir, "chaperone-desktop")
	if got := command(plain); !slices.Equal(got, []string{plain, "serve"}) {
		t.Errorf("alone: %q", got)
	}
	check(t, os.WriteFile(desktop, nil, 0o755))
	for _, self := range []string{plain, desktop} {
		if got := command(self); !slices.Equal(got, []string{desktop, "--hidden"}) {
			t.Errorf("from %s: %q", self, got)
		}
	}
}

const oddFolder = `my "apps" & <co> $HOME \ 'é'`

// GLib reads the entry as GNOME does at login.
func TestDesktopEntryStartsAProgramInAnOddFolder(t *testing.T) {
	if _, err := exec.LookPath("gio"); err != nil {
		t.Skip("gio is not installed")
	}
	dir := t.TempDir()
	program := filepath.Join(dir, oddFolder, "chaperone-desktop")
	check(t, os.Mkdir(filepath.Dir(program), 0o755))
	check(t, os.WriteFile(program, []byte("#!/bin/sh\necho \"started $*\"\n"), 0o755))
	entry := fileFor("linux", dir, "")
	check(t, entry.write(command(program)))

	launch := exec.Command("gio", "launch", entry.path)
	launch.Env = []string{"HOME=" + dir, "DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(dir, "no-bus")}
	if output, err := launch.Output(); err != nil || string(output) != "started --hidden\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestLaunchAgentHoldsTheCommand(t *testing.T) {
	want := []string{"/Applications/" + oddFolder + "/chaperone-desktop", "--hidden"}
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	check(t, xml.Unmarshal([]byte(launchAgent(want)), &plist))
	if !slices.Equal(plist.Arguments, want) {
		t.Errorf("got %q", plist.Arguments)
	}
}
