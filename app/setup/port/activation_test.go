//go:build linux

package port_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"chaperone/app/api"
	"chaperone/app/cli"
	"chaperone/app/setup/connect"
	"chaperone/app/setup/port"
	"chaperone/app/testing/scripted"
	"chaperone/app/testing/testkit"
	"chaperone/settingswatch"
)

var must = testkit.Must

// managerVar holds the address of the test's own service manager, and makes the test program act as another.
const managerVar = "CHAPERONE_TEST_MANAGER"

func TestMain(m *testing.M) {
	switch {
	case os.Getenv(managerVar) == "":
		os.Exit(m.Run())
	case filepath.Base(os.Args[0]) != "systemctl":
		os.Exit(cli.Main(os.Args[1:]))
	}
	reply, err := http.Post(os.Getenv(managerVar), "text/plain", strings.NewReader(strings.Join(os.Args[2:], " ")))
	if err != nil {
		panic(err)
	}
	_, _ = io.Copy(os.Stdout, reply.Body)
	if reply.Body.Close(); reply.StatusCode != http.StatusOK {
		os.Exit(1)
	}
}

// computer is a scratch home with a provider. Its systemctl is the test's own, and the activation is systemd's.
type computer struct {
	t     *testing.T
	at    settingswatch.Locations
	env   []string
	self  string
	store *connect.Store

	mu         sync.Mutex
	enabled    string
	free, stop func()
	refuses    bool
}

func newComputer(t *testing.T, withSystemd bool) *computer {
	if _, err := exec.LookPath("systemd-socket-activate"); err != nil {
		t.Skip("systemd-socket-activate is not installed")
	}
	t.Parallel()
	home, err := os.MkdirTemp("", "port") // short enough for a socket's address
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	c := &computer{t: t}
	c.self, err = os.Executable()
	must(t, err)
	manager := httptest.NewServer(http.HandlerFunc(c.systemctl))
	t.Cleanup(manager.Close)
	variables := map[string]string{
		"HOME": home, "XDG_RUNTIME_DIR": home + "/run", "PATH": home + ":" + os.Getenv("PATH"), "SHELL": "/bin/sh",
		"DBUS_SESSION_BUS_ADDRESS": "unix:path=" + home + "/no-bus", managerVar: manager.URL,
	}
	for name, value := range variables {
		c.env = append(c.env, name+"="+value)
	}
	c.at, err = settingswatch.LocateOn("linux", func(name string) string { return variables[name] })
	must(t, err)
	must(t, os.Symlink(c.self, home+"/systemctl"))
	if withSystemd {
		testkit.Save(t, home+"/run/systemd/private", "")
	}
	provider := httptest.NewServer(scripted.NewModel(scripted.Plan(nil)))
	t.Cleanup(provider.Close)
	testkit.Save(t, c.at.ZedSettings, `{"language_models":{"openai":{"api_url":"`+provider.URL+`/v1"}}}`)
	c.store, err = connect.Open(c.at)
	must(t, err)
	return c
}

func (c *computer) systemctl(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	args := strings.Fields(string(body))
	c.mu.Lock()
	defer c.mu.Unlock()
	switch last := args[len(args)-1]; {
	case args[0] == "show-environment":
		fmt.Fprintln(w, "HOME="+c.at.Home)
	case args[0] == "is-active" && c.free == nil:
		http.Error(w, "inactive", http.StatusConflict)
	case args[0] == "enable":
		c.enabled = last
	case args[0] == "disable":
		c.enabled = ""
	case args[0] == "start" && c.free == nil:
		unit, _ := os.ReadFile(c.enabled)
		number, _ := strconv.Atoi(string(regexp.MustCompile(`ListenStream=127\.0\.0\.1:(\d+)`).FindSubmatch(unit)[1]))
		var err error
		if !c.refuses {
			c.free, c.stop, err = testkit.Activate(c.t, number, c.env, c.self, "serve", "--"+port.WindowFlag)
		}
		if c.refuses || err != nil {
			http.Error(w, "failed", http.StatusConflict)
		}
	case args[0] == "stop" && c.stop != nil:
		if c.free(); strings.HasSuffix(last, ".service") {
			c.stop()
			c.free, c.stop = nil, nil
		}
	}
}

func (c *computer) holding() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.enabled != "" && c.free != nil
}

func (c *computer) chaperone(args ...string) string {
	c.t.Helper()
	cmd := exec.Command(c.self, args...)
	cmd.Env = c.env
	out, _ := cmd.CombinedOutput()
	return string(out)
}

// start runs a program, which ends with the test.
func (c *computer) start(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = c.env
	must(c.t, cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd
}

// serve starts a service as the user does, which is all that the window's program does about the port too.
func (c *computer) serve() *exec.Cmd {
	cmd := c.start(c.self, "serve")
	testkit.Eventually(c.t, "the user's service", func() bool { return c.pid() == cmd.Process.Pid })
	return cmd
}

// pid is that of the service, or 0.
func (c *computer) pid() int {
	client := api.Dial(c.at.Socket)
	defer client.Close()
	status, _ := client.Status(c.t.Context())
	return status.PID
}

func (c *computer) address() string { return fmt.Sprint("127.0.0.1:", c.store.Port()) }

func (c *computer) request() error {
	agent := scripted.NewAgent("http://"+c.address()+"/"+c.store.Secret()+"/openai", scripted.Chat, c.at.Home)
	request, err := agent.NewRequest(c.t.Context())
	must(c.t, err)
	request.Close = true
	reply, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if text, err := io.ReadAll(reply.Body); reply.StatusCode != http.StatusOK || err != nil {
		return fmt.Errorf("%s: %s", reply.Status, text)
	}
	return nil
}

func (c *computer) portIsFree() bool {
	listener, err := net.Listen("tcp", c.address())
	return err == nil && listener.Close() == nil
}

func gone(pid int) bool { return syscall.Kill(pid, 0) != nil }

func TestARequestStartsChaperoneAndThePortIsNeverFree(t *testing.T) {
	c := newComputer(t, true)
	if out := c.chaperone("connect", "openai", "--yes"); !c.holding() || !strings.Contains(out, "starts it on Zed's next request") || c.pid() != 0 {
		t.Fatal(out)
	}
	// Each request is made once: none may be refused or lost.
	var pids []int
	served := func(when string) int {
		t.Helper()
		if c.portIsFree() {
			t.Fatal(when, "the port is free")
		}
		if err := c.request(); err != nil {
			t.Fatal(when, err)
		}
		pid := c.pid()
		if slices.Contains(pids, pid) {
			t.Fatal(when, "an earlier service still answers")
		}
		pids = append(pids, pid)
		return pid
	}
	first := served("at first")
	must(t, syscall.Kill(first, syscall.SIGKILL))
	testkit.Eventually(t, "the crash", func() bool { return gone(first) })
	served("after a crash")

	for _, end := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		own := c.serve()
		if served("after the user started one") != own.Process.Pid {
			t.Fatal("the system's service has not made way")
		}
		if out := c.chaperone("serve"); !strings.Contains(out, "already running") {
			t.Fatal(out)
		}
		must(t, own.Process.Signal(end))
		_ = own.Wait()
		served("after the user's was " + end.String())
	}

	if out := c.chaperone("disconnect", "--yes"); c.holding() || port.Held(c.at) || !c.portIsFree() {
		t.Error("the port is still held:", out)
	}
}

func TestARunningServiceHandsThePortToTheSystemOnConnecting(t *testing.T) {
	c := newComputer(t, true)
	own := c.serve()
	for range 2 {
		if c.holding() {
			t.Fatal("the port is held with nothing connected")
		}
		c.chaperone("connect", "openai", "--yes")
		testkit.Eventually(t, "the system to hold the port", c.holding)
		if err := c.request(); err != nil || c.pid() != own.Process.Pid {
			t.Fatal(err, c.pid())
		}
		c.chaperone("disconnect", "--yes")
	}
}

// An earlier release connected Zed, and made no units.
func TestTheFirstStartAfterAnUpgradeHasThePortHeld(t *testing.T) {
	for _, refuses := range []bool{false, true} {
		t.Run(fmt.Sprint("systemd refuses: ", refuses), func(t *testing.T) {
			c := newComputer(t, true)
			c.refuses = refuses
			plan, err := c.store.PlanConnect("openai")
			must(t, err)
			must(t, plan.Apply())
			own := c.serve()
			testkit.Eventually(t, "the gateway", func() bool { return c.request() == nil })
			if c.holding() == refuses || port.Held(c.at) == refuses || c.pid() != own.Process.Pid {
				t.Errorf("holding: %t, with an entry: %t", c.holding(), port.Held(c.at))
			}
		})
	}
}

func TestSocketActivationByItself(t *testing.T) {
	for name, flags := range map[string][2][]string{"systemd": {}, "launchd's way": {{"--inetd"}, {"--" + port.StdinFlag}}} {
		t.Run(name, func(t *testing.T) {
			c := newComputer(t, false)
			c.chaperone("connect", "openai", "--yes")
			args := append([]string{"--listen", c.address()}, flags[0]...)
			for _, variable := range c.env {
				args = append(args, "--setenv", variable)
			}
			cmd := c.start("systemd-socket-activate", slices.Concat(args, []string{c.self, "serve"}, flags[1])...)
			testkit.Eventually(t, "an answer", func() bool { return c.request() == nil })
			if c.pid() != cmd.Process.Pid {
				t.Error("another process answered")
			}
		})
	}
}

func TestAServiceThatCannotStartSaysSo(t *testing.T) {
	c := newComputer(t, true)
	c.chaperone("connect", "openai", "--yes")
	testkit.Save(t, c.at.Socket, "in the way")
	if err := c.request(); err == nil || !strings.Contains(err.Error(), "Chaperone cannot start") {
		t.Error(err)
	}
}
