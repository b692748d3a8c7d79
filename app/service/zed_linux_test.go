package service_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chaperone/app/service"
	"chaperone/app/setup/connect"
	"chaperone/app/testing/testkit"
	"chaperone/engine"
	"chaperone/settingswatch"
	"chaperone/settingswatch/reload/reloadtest"
)

// ownAddress makes Ollama Zed's model, with an address that a connection must replace in settings.json.
func ownAddress(url string) string {
	return fmt.Sprintf(`{"agent": {"default_model": {"provider": "ollama", "model": "m"}}, "language_models": {"ollama": {"api_url": %q}}}`, url)
}

// change connects or disconnects Ollama, as the command does from another process.
func (s *scene) change(plan func(*connect.Store, string) (*connect.Plan, error)) (notes string) {
	s.t.Helper()
	store, err := connect.Open(s.at)
	s.check(err)
	planned, err := plan(store, "ollama")
	s.check(err)
	s.check(planned.Apply())
	return strings.Join(planned.Preview().Notes, " ")
}

func (s *scene) read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// zedSaves replaces settings.json, and waits until Zed has done with that.
func (s *scene) zedSaves(zed *reloadtest.Zed, text string) {
	s.write(s.at.ZedSettings, text)
	s.await("Zed's own save", func() bool { return zed.Holds(s.at.ZedSettings) == text })
	time.Sleep(300 * time.Millisecond)
}

func TestZedFollowsConnectionsAfterItsOwnSave(t *testing.T) {
	s := newScene(t, `{}`)
	s.write(s.at.ZedSettings, `{}`)
	zed := reloadtest.Start(t, s.at.Home)
	running := s.start()
	own := ownAddress("http://127.0.0.1:1")
	s.zedSaves(zed, own)

	s.change((*connect.Store).PlanConnect)
	s.await("Zed to be connected", func() bool { return strings.Contains(zed.Holds(s.at.ZedSettings), running.Connections.Secret()) })
	s.await("Zed to find the file for grants", func() bool { return zed.Holds(s.at.ZedGlobal) == settingswatch.Placeholder })
	s.change((*connect.Store).PlanDisconnect)
	s.await("Zed to be disconnected", func() bool { return zed.Holds(s.at.ZedSettings) == own })
	if problems := running.Problems(); len(problems) > 0 || s.read(s.at.ZedGlobal) != settingswatch.Placeholder {
		t.Errorf("got %+v, and the file for grants holds %q", problems, s.read(s.at.ZedGlobal))
	}
}

func TestMissedConnectionIsAnnouncedAndEndsWithARestart(t *testing.T) {
	s := newScene(t, `{}`)
	s.write(s.at.ZedSettings, `{}`)
	zed := reloadtest.Start(t, s.at.Home)
	s.zedSaves(zed, ownAddress("http://127.0.0.1:1"))
	running := s.start()
	s.change((*connect.Store).PlanConnect)
	running.Connections.Seen("ollama")
	s.await("the notice", func() bool { return strings.Contains(strings.Join(s.notifications(), " "), "Restart Zed") })
	if guard := running.Overview().Guard; guard.Guarded || !strings.Contains(guard.Why, "missed a change of settings.json") {
		t.Errorf("got %+v", guard)
	}

	changed, cancel := running.SubscribeProblems()
	defer cancel()
	zed.Quit()
	reloadtest.Start(t, s.at.Home)
	<-changed
	s.await("the mend", func() bool { return running.Overview().Guard.Guarded && len(running.Problems()) == 0 })
}

func TestConnectionThatLacksTheFileForGrantsGetsIt(t *testing.T) {
	s := newScene(t, `{}`)
	s.write(s.at.ZedSettings, ownAddress("http://127.0.0.1:1"))
	s.change((*connect.Store).PlanConnect)
	s.check(os.Remove(s.at.ZedGlobal))
	s.start()
	if got := s.read(s.at.ZedGlobal); got != settingswatch.Placeholder {
		t.Fatalf("at the start it holds %q", got)
	}
	s.check(os.Remove(s.at.ZedGlobal))
	s.await("the file", func() bool { return s.read(s.at.ZedGlobal) == settingswatch.Placeholder })
}

func TestDataFolderThatTakesNoWritesCutsNobodyOff(t *testing.T) {
	disk := testkit.SmallDisk(t)
	if disk == nil {
		return
	}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"models":[]}`) }))
	defer upstream.Close()
	own := ownAddress(upstream.URL)
	for trouble, begin := range map[string]func() func(){"full": func() func() { return disk.Fill(0) }, "read-only": disk.ReadOnly} {
		for _, before := range []string{"nothing", "a connection", "a connection and the socket there"} {
			t.Run(trouble+" with "+before, func(t *testing.T) {
				s := newScene(t, `{"mode":"plan"}`)
				dir := filepath.Join(disk.Dir, trouble+before)
				s.at.DataDir, s.at.Database, s.at.Lock = dir, filepath.Join(dir, "history.db"), filepath.Join(dir, "service.lock")
				if strings.Contains(before, "socket") {
					s.at.Socket = filepath.Join(dir, "chaperone.sock")
				}
				if s.write(s.at.ZedSettings, own); before != "nothing" {
					s.change((*connect.Store).PlanConnect)
				}
				end := begin()
				running := s.start()
				if !problemAbout(running, "history") {
					t.Errorf("got %+v", running.Problems())
				}
				if !problemAbout(running, "socket") {
					s.expect("ls", engine.Allow)
					s.expect("rm -r src", engine.Deny)
					if second, err := service.Start(t.Context(), service.Options{Locations: s.at, Notifier: s}); err == nil {
						t.Error("a second service started", second.Close())
					}
				}
				if before != "nothing" {
					provider, _ := running.Settings.Current().Zed.Provider("ollama")
					response, err := http.Get(provider.URL + "/api/tags")
					s.check(err)
					if response.Body.Close(); response.StatusCode != http.StatusOK {
						t.Errorf("the gateway answered %s", response.Status)
					}
					if notes := s.change((*connect.Store).PlanDisconnect); s.read(s.at.ZedSettings) != own || !strings.Contains(notes, "full or read-only") {
						t.Errorf("disconnecting left %s and said %q", s.read(s.at.ZedSettings), notes)
					}
				}

				end()
				s.await("the socket", func() bool { return !problemAbout(running, "socket") })
				s.expect("rm -r src", engine.Deny)
				if before != "nothing" {
					if s.change((*connect.Store).PlanDisconnect); running.Connections.Routing() || s.read(s.at.ZedSettings) != own {
						t.Error("disconnecting once more did not clear the list")
					}
				}
			})
		}
	}
}
