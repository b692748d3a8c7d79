//go:build linux

package port

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"chaperone/app/testing/testkit"
	"chaperone/settingswatch"
)

const oddFolder = `my apps & <co> 100%h $HOME é`

func TestSystemdAcceptsTheUnits(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	dir := t.TempDir()
	program, units := filepath.Join(dir, oddFolder, "chaperone"), systemd{settingswatch.LocateIn(filepath.Join(dir, `a "home" \ 5%`))}
	testkit.Save(t, program, "#!/bin/sh\n")
	testkit.Must(t, os.Chmod(program, 0o755))
	testkit.Save(t, filepath.Join(dir, socketUnit), socketText(program, 20123))
	testkit.Save(t, filepath.Join(dir, serviceUnit), serviceText(program, units.at))
	verify := func() (string, error) {
		cmd := exec.Command("systemd-analyze", "--user", "--man=no", "verify", filepath.Join(dir, socketUnit), filepath.Join(dir, serviceUnit))
		cmd.Env = []string{"HOME=" + dir, "XDG_RUNTIME_DIR=" + dir}
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := verify(); err != nil || out != "" {
		t.Fatalf("%v: %s", err, out)
	}
	// That shows that systemd has read the program's path as it was meant.
	testkit.Must(t, os.Remove(program))
	if _, err := verify(); err == nil {
		t.Error("the units pass without their program")
	}
}

func TestTheLaunchAgentNamesTheProgram(t *testing.T) {
	program := "/Applications/" + oddFolder + "/chaperone"
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Socket    []string `xml:"dict>dict>dict>string"`
	}
	testkit.Must(t, xml.Unmarshal([]byte(agentText(program, 20123)), &plist))
	if !slices.Equal(plist.Arguments, []string{program, "serve", "--prefer-window", "--socket-on-stdin"}) || !slices.Equal(plist.Socket, []string{"127.0.0.1", "20123", "IPv4"}) {
		t.Errorf("got %q", plist)
	}
}
