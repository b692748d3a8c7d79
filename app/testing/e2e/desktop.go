//go:build real && linux

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Desktop starts an X server, a window manager, a session bus and dunst, once.
func (r *Rig) Desktop() {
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

		managed := filepath.Join(r.root, "managed")
		r.Start(r.Command("openbox", "--startup", "touch "+managed))

		// dunst draws no buttons. It hands a notification's actions to a menu program.
		dunstrc := filepath.Join(r.root, "dunstrc")
		r.Write(filepath.Join(r.root, "pick"), fmt.Sprintf("tee -a %[1]s/menu | grep -m1 -f %[1]s/choice\n", r.root))
		r.Write(dunstrc, fmt.Sprintf("[global]\nmarkup = full\norigin = bottom-left\ndmenu = /bin/sh %s/pick\n", r.root))
		r.Start(r.Command("dunst", "-config", dunstrc))
		r.Wait("the desktop", func() bool { return Exists(managed) && r.Command("dunstctl", "count").Run() == nil })
	})
}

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

// Click waits for a notification, and picks its first action whose label starts with the given text.
func (r *Rig) Click(label string) {
	r.t.Helper()
	menu := filepath.Join(r.root, "menu")
	r.Write(filepath.Join(r.root, "choice"), "^#"+label+"\n")
	r.Write(menu, "")
	r.Wait("a notification that offers "+label, func() bool {
		if r.Notifications() > 0 {
			shown := r.Read(menu)
			r.Run("dunstctl", "context")
			within(20*time.Second, func() bool { return r.Read(menu) != shown })
		}
		return strings.Contains(r.Read(menu), "#"+label)
	})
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
