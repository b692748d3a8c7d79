//go:build real && linux

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"chaperone/app/api"
	"chaperone/app/testing/scripted"
	"chaperone/app/testing/testkit"
)

func (s *session) servicePID() int {
	client := api.Dial(s.socket())
	defer client.Close()
	status, _ := client.Status(context.Background())
	return status.PID
}

// holdPort has the gateway's port held as systemd holds it, and returns its address.
func (s *session) holdPort(flags ...string) string {
	port := int(gjson.Get(s.Read(filepath.Join(s.Home, ".local/share/chaperone/connections.json")), "port").Int())
	_, _, err := testkit.Activate(s.t, port, s.Env, append([]string{Program(s.t, Headless), "serve"}, flags...)...)
	s.must(err)
	return fmt.Sprint("127.0.0.1:", port)
}

// watchers counts the processes that wait to restart the desktop program.
func watchers() (count int) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range lines {
		if line, _ := os.ReadFile(path); filepath.Base(string(line)) == Windowed+"\x00serve\x00--restart-window\x00" {
			count++
		}
	}
	return count
}

func TestRealWindowComesBack(t *testing.T) {
	s := newSession(t)
	s.Desktop()
	s.Write(s.ZedFile("settings.json"), ZedSettings(s.modelURL, scripted.Chat, nil))
	s.Chaperone("connect", "openai", "--yes")
	pid := 0
	awaitWindow := func(when string) {
		t.Helper()
		old := pid
		s.Wait("a window "+when, func() bool {
			pid = s.servicePID()
			program, _ := os.Readlink(fmt.Sprint("/proc/", pid, "/exe"))
			return pid != old && filepath.Base(program) == Windowed && watchers() == 1
		})
	}
	quit := func() {
		t.Helper()
		s.must(syscall.Kill(pid, syscall.SIGTERM))
		s.Wait("all to end", func() bool { return watchers() == 0 && s.servicePID() == 0 })
	}
	s.Start(s.Command(Program(t, Windowed), "--hidden"))
	awaitWindow("at first")
	s.must(syscall.Kill(pid, syscall.SIGKILL))
	awaitWindow("after a crash")

	menu := func(method string, args ...string) string {
		call := []string{"--print-reply", fmt.Sprint("--dest=org.kde.StatusNotifierItem-", pid, "-1"), "/StatusNotifierItem/menu", "com.canonical.dbusmenu." + method}
		out, _ := s.Command("dbus-send", append(call, args...)...).Output()
		return string(out)
	}
	s.Wait("the tray", func() bool {
		return strings.Contains(menu("GetLayout", "int32:0", "int32:-1", "array:string:label"), "Away")
	})
	// Away is the third item.
	menu("Event", "int32:3", "string:clicked", "variant:int32:0", "uint32:0")
	s.Wait("Away", func() bool { return gjson.Get(s.Chaperone("away", "--json"), "on").Bool() })
	quit()

	request, err := net.Dial("tcp", s.holdPort("--prefer-window"))
	s.must(err)
	defer request.Close()
	awaitWindow("on a request")
	fmt.Fprint(request, "GET / HTTP/1.0\r\n\r\n")
	if _, err := request.Read(make([]byte, 1)); err != nil {
		t.Error("the request was lost:", err)
	}
	quit()
}
