//go:build unix

package stress

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"chaperone/app/api"
	"chaperone/app/cli"
	"chaperone/app/history"
	"chaperone/app/notify"
	"chaperone/app/service"
	"chaperone/app/setup/connect"
	"chaperone/app/testing/scripted"
	"chaperone/app/testing/testkit"
	"chaperone/settingswatch"
)

// roleVar makes the test program act as another: "chaperone", or "neighbour".
const roleVar = "CHAPERONE_STRESS_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVar) {
	case "chaperone":
		os.Exit(cli.Main(os.Args[1:]))
	case "neighbour":
		neighbour(os.Args[1], os.Args[2:])
	default:
		os.Exit(m.Run())
	}
}

type object = map[string]any

var must, eventually = testkit.Must, testkit.Eventually

func encode(value any) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// home is one user's files.
type home struct {
	settingswatch.Locations
	t       testing.TB
	project string
	client  *api.Client
	// shown counts the notifications of a service in this process.
	shown atomic.Int64
}

func newHome(t testing.TB, policy object) *home {
	// Unlike t.TempDir, this folder's parent is open to other users.
	dir, err := os.MkdirTemp("", "stress")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	h := &home{Locations: settingswatch.LocateIn(dir), t: t, project: filepath.Join(dir, "shop")}
	h.Temp, h.client = nil, api.Dial(h.Socket)
	t.Cleanup(h.client.Close)
	h.write(filepath.Join(h.project, "README.md"), []byte("# Shop\n"))
	h.write(h.Policy, encode(policy))
	return h
}

func (h *home) write(path string, text []byte) { must(h.t, settingswatch.WritePrivate(path, text)) }

func (h *home) Show(context.Context, notify.Notification, func(string)) (func(), error) {
	h.shown.Add(1)
	return func() {}, nil
}

// start runs the service in this process.
func (h *home) start() *service.Service {
	running, err := service.Start(h.t.Context(), service.Options{Locations: h.Locations, Notifier: h})
	must(h.t, err)
	h.t.Cleanup(func() { must(h.t, running.Close()) })
	return running
}

// serve runs "chaperone serve" from program, with no desktop, until kill sends it SIGKILL.
func (h *home) serve(program string) (pid int, kill func()) {
	h.t.Helper()
	cmd := exec.Command(program, "serve")
	cmd.Env = []string{roleVar + "=chaperone", "HOME=" + h.Home, "PATH=" + os.Getenv("PATH"), "DBUS_SESSION_BUS_ADDRESS=unix:path=" + h.Home + "/no-bus"}
	must(h.t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	h.t.Cleanup(kill)
	eventually(h.t, "the service", func() bool {
		status, err := h.client.Status(h.t.Context())
		return err == nil && status.PID == cmd.Process.Pid
	})
	return cmd.Process.Pid, kill
}

func self(t testing.TB) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

func (h *home) listen(handler http.Handler) string {
	server := httptest.NewServer(handler)
	h.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// connect routes Zed's OpenAI provider, which is a model that runs script, through the gateway. It returns the gateway's URL.
func (h *home) connect(script func(scripted.Request) scripted.Reply, permissions object) string {
	h.write(h.ZedSettings, encode(object{
		"language_models": object{"openai": object{"api_url": h.listen(scripted.NewModel(script)) + "/v1"}},
		"agent":           object{"tool_permissions": permissions},
	}))
	store, err := connect.Open(h.Locations)
	must(h.t, err)
	plan, err := store.PlanConnect("openai")
	must(h.t, err)
	must(h.t, plan.Apply())
	return fmt.Sprintf("http://127.0.0.1:%d/%s/openai", store.Port(), store.Secret())
}

// records reads the whole history from disk, newest first.
func (h *home) records() (records []history.Record) {
	h.t.Helper()
	store, err := history.OpenReadOnly(h.Database)
	must(h.t, err)
	defer store.Close()
	for filter := (history.Filter{Limit: 1000}); ; {
		page, err := store.Query(h.t.Context(), filter)
		must(h.t, err)
		if records = append(records, page.Records...); page.Next == 0 {
			return records
		}
		filter.Before = page.Next
	}
}

func (h *home) terminal(command string) api.Request {
	return api.Request{Tool: "terminal", Input: encode(object{"command": command}), Workspace: []string{h.project}}
}
