//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Desktop starts a [Rig.Notifier] and a window manager, once.
func (r *Rig) Desktop() {
	r.t.Helper()
	r.Notifier()
	r.windows.Do(func() {
		managed := filepath.Join(r.root, "managed")
		r.Start(r.Command("openbox", "--startup", "touch "+managed))
		r.Wait("the window manager", func() bool { return Exists(managed) })
	})
}

// Notifier starts an X server, a session bus and dunst, once.
func (r *Rig) Notifier() {
	r.t.Helper()
	r.desktop.Do(func() {
		// Only the abstract socket, which belongs to the network namespace.
		display := r.announced("Xvfb", "-displayfd", "3", "-screen", "0", "1000x700x24", "-nolisten", "unix", "-nolisten", "tcp", "-noreset")
		r.Env = append(r.Env, "DISPLAY=:"+display, "NO_AT_BRIDGE=1")

		// A bus without service folders starts nothing of the host's.
		bus := filepath.Join(r.root, "bus.conf")
		r.Write(bus, `<busconfig><type>session</type><listen>unix:dir=`+r.root+`</listen><policy context="default">
			<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>`)
		r.Env = append(r.Env, "DBUS_SESSION_BUS_ADDRESS="+r.announced("dbus-daemon", "--nofork", "--config-file", bus, "--print-address=3"))

		// dunst draws no buttons. It hands a notification's actions to a menu program.
		dunstrc := filepath.Join(r.root, "dunstrc")
		r.Write(filepath.Join(r.root, "pick"), fmt.Sprintf(pick, r.root))
		r.Write(dunstrc, fmt.Sprintf("[global]\nmarkup = full\norigin = bottom-left\ndmenu = /bin/sh %s/pick\n", r.root))
		r.Start(r.Command("dunst", "-config", dunstrc))
		r.Wait("dunst", func() bool { return r.Command("dunstctl", "count").Run() == nil })
	})
}

// pick is the menu program. It prints the action of the first wanted label that is on offer, and notes that label.
const pick = `cd %s
menu=$(cat)
while read -r label; do echo "$menu" | grep -m1 "^#$label" && break; done <wanted
echo "$label" >picked
`

// announced starts a server, and returns the line that it writes to descriptor 3 when it is ready.
func (r *Rig) announced(program string, args ...string) string {
	r.t.Helper()
	from, to, err := os.Pipe()
	r.must(err)
	r.t.Cleanup(func() { from.Close() })
	cmd := r.Command(program, args...)
	cmd.ExtraFiles = []*os.File{to}
	r.Start(cmd)
	to.Close()
	line, err := bufio.NewReader(from).ReadString('\n')
	if err != nil {
		r.t.Fatalf("%s did not start: %v", program, err)
	}
	return strings.TrimSpace(line)
}

// Notifications counts the notifications on the screen.
func (r *Rig) Notifications() (count int) {
	r.t.Helper()
	_, err := fmt.Sscan(r.Run("dunstctl", "count", "displayed"), &count)
	r.must(err)
	return count
}

// Click waits for a notification with an action that starts with one of the labels.
// It picks that of the first such label, which it returns.
func (r *Rig) Click(labels ...string) (label string) {
	r.t.Helper()
	picked := filepath.Join(r.root, "picked")
	r.Write(filepath.Join(r.root, "wanted"), strings.Join(labels, "\n")+"\n")
	r.Wait("a notification that offers "+strings.Join(labels, " or "), func() bool {
		if r.Write(picked, ""); r.Notifications() > 0 {
			r.Run("dunstctl", "context")
			Within(20*time.Second, func() bool { return r.Read(picked) != "" })
		}
		label = strings.TrimSpace(r.Read(picked))
		return label != ""
	})
	return label
}

// Screenshot saves the screen in the folder CHAPERONE_SHOTS, if that is set.
func (r *Rig) Screenshot(name string) {
	if folder := os.Getenv("CHAPERONE_SHOTS"); folder != "" {
		time.Sleep(2 * time.Second) // for painting, which is slow without a graphics card
		path := filepath.Join(r.mkdir(folder), strings.ReplaceAll(r.t.Name(), "/", "-")+"-"+name+".png")
		if out, err := r.Command("import", "-silent", "-window", "root", path).CombinedOutput(); err != nil {
			r.t.Logf("no screenshot: %v: %s", err, out)
		}
	}
}
