//go:build linux

package notify

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/godbus/dbus/v5"

	"chaperone/app/testing/testkit"
)

// desktop is a private session bus and display, on which a real dunst can run.
type desktop struct {
	t            *testing.T
	dir, address string
	display      string
	bus          *exec.Cmd
	conn         *dbus.Conn
}

func newDesktop(t *testing.T) *desktop {
	t.Helper()
	for _, program := range []string{"dbus-daemon", "Xvfb", "dunst"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf(`%s is not installed; "make test" installs it`, program)
		}
	}
	dir, err := os.MkdirTemp("", "notify") // short enough for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	d := &desktop{t: t, dir: dir, address: "unix:path=" + filepath.Join(dir, "bus")}
	// With no service folders, the bus starts nothing by itself.
	d.write("bus.conf", `<busconfig><type>session</type><listen>`+d.address+`</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	// dunst draws no buttons. It pipes them to a menu program, which prints the choice.
	d.write("menu", "#!/bin/sh\ncd "+dir+"\ntee offered | grep -E -m1 -f wanted\n")
	d.startBus()
	return d
}

func (d *desktop) write(name, content string) {
	check(d.t, os.WriteFile(filepath.Join(d.dir, name), []byte(content), 0o700))
}

// start runs a program until the test ends. If asked, it waits for its first line of output.
func (d *desktop) start(wantLine bool, name string, args ...string) (*exec.Cmd, string) {
	d.t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + d.dir, "DISPLAY=" + d.display, "DBUS_SESSION_BUS_ADDRESS=" + d.address}
	output, err := cmd.StdoutPipe()
	check(d.t, err)
	check(d.t, cmd.Start())
	d.t.Cleanup(func() { stop(cmd) })
	var line string
	if wantLine {
		line, err = bufio.NewReader(output).ReadString('\n')
		check(d.t, err)
	}
	return cmd, strings.TrimSpace(line)
}

func stop(cmd *exec.Cmd) {
	signal := syscall.SIGKILL
	if filepath.Base(cmd.Path) == "Xvfb" { // which has a socket and a lock to remove
		signal = syscall.SIGTERM
	}
	_ = cmd.Process.Signal(signal)
	_ = cmd.Wait()
}

func (d *desktop) startBus() {
	_ = os.Remove(filepath.Join(d.dir, "bus"))
	d.bus, _ = d.start(true, "dbus-daemon", "--nofork", "--print-address", "--config-file="+filepath.Join(d.dir, "bus.conf"))
	conn, err := dbus.Connect(d.address)
	check(d.t, err)
	d.t.Cleanup(func() { _ = conn.Close() })
	d.conn = conn
}

func (d *desktop) startDunst(markup string) *exec.Cmd {
	d.t.Helper()
	if d.display == "" {
		_, number := d.start(true, "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset")
		d.display = ":" + number
	}
	d.write("dunstrc", fmt.Sprintf("[global]\nmarkup = %s\ndmenu = %s\nheight = 1000\nnotification_limit = 0\n", markup, filepath.Join(d.dir, "menu")))
	dunst, _ := d.start(false, "dunst", "-config", filepath.Join(d.dir, "dunstrc"))
	eventually(d.t, "dunst is on the bus", func() bool { return d.onScreen() >= 0 })
	return dunst
}

const dunstInterface = "org.dunstproject.cmd0"

func (d *desktop) call(method string) *dbus.Call {
	d.t.Helper()
	call := d.conn.Object(daemonName, daemonPath).Call(dunstInterface+"."+method, 0)
	check(d.t, call.Err)
	return call
}

// onScreen counts dunst's notifications, or is -1 without dunst.
func (d *desktop) onScreen() int {
	var count uint32
	if d.conn.Object(daemonName, daemonPath).StoreProperty(dunstInterface+".displayedLength", &count) != nil {
		return -1
	}
	return int(count)
}

func (d *desktop) await(count int) {
	d.t.Helper()
	eventually(d.t, fmt.Sprint(count, " notifications are shown"), func() bool { return d.onScreen() == count })
}

// click picks the first line of dunst's menu that matches: "#Label (Title) [id,action]".
func (d *desktop) click(pattern string) {
	d.write("wanted", pattern+"\n")
	d.call("ContextMenuCall")
}

// lastBody closes the notifications, and returns the newest one's text as dunst received it.
func (d *desktop) lastBody() string {
	d.t.Helper()
	d.call("NotificationCloseAll")
	var history []map[string]dbus.Variant
	check(d.t, d.call("NotificationListHistory").Store(&history))
	return history[0]["body"].Value().(string)
}

var eventually = testkit.Eventually

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
