package service_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chaperone/app/api"
	"chaperone/app/history"
	"chaperone/app/notify"
	"chaperone/app/service"
	"chaperone/engine"
	"chaperone/settingswatch"
)

// scene is one user's files, and the titles and texts of the notifications that they were shown.
type scene struct {
	t  *testing.T
	at settingswatch.Locations

	mu    sync.Mutex
	shown []string
}

func newScene(t *testing.T, policy string) *scene {
	s := &scene{t: t, at: settingswatch.LocateIn(t.TempDir())}
	s.write(s.at.Policy, policy)
	return s
}

func (s *scene) Show(_ context.Context, n notify.Notification, _ func(string)) (func(), error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown = append(s.shown, n.Title+" "+n.Body)
	return func() {}, nil
}

func (s *scene) notifications() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.shown)
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) write(path, text string) { s.check(settingswatch.WritePrivate(path, []byte(text))) }

func (s *scene) start() *service.Service {
	s.t.Helper()
	running, err := service.Start(s.t.Context(), service.Options{Locations: s.at, Notifier: s})
	s.check(err)
	s.t.Cleanup(func() { s.check(running.Close()) })
	return running
}

func (s *scene) decide(command string) (api.Answer, error) {
	client := api.Dial(s.at.Socket)
	defer client.Close()
	input, _ := json.Marshal(map[string]string{"command": command})
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	return client.Decide(ctx, api.Request{Tool: "terminal", Input: input, Workspace: []string{filepath.Join(s.at.Home, "shop")}})
}

func (s *scene) expect(command string, want engine.Verdict) {
	s.t.Helper()
	if answer, err := s.decide(command); err != nil || answer.Decision != want {
		s.t.Fatalf("%s: got %+v, %v, want %s", command, answer, err, want)
	}
}

func (s *scene) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("gave up waiting for", what)
		}
	}
}

func problemAbout(running *service.Service, words string) bool {
	return slices.ContainsFunc(running.Problems(), func(p engine.Problem) bool {
		return strings.Contains(p.Message+p.Fix, words) && p.Fix != ""
	})
}

func TestASecondServiceIsRefusedAndHarmsNothing(t *testing.T) {
	s := newScene(t, `{"mode":"auto"}`)
	first := s.start()
	if _, err := service.Start(t.Context(), service.Options{Locations: s.at, Notifier: s}); !errors.Is(err, service.ErrRunning) {
		t.Fatalf("got %v", err)
	}
	s.expect("ls", engine.Allow)
	s.check(first.Close())
	s.start()
	s.expect("ls", engine.Allow)
	if shown := s.notifications(); len(shown) > 0 {
		t.Errorf("nobody was needed, yet they were shown %q", shown)
	}
}

func TestClosingCancelsAWaitingCall(t *testing.T) {
	s := newScene(t, `{}`)
	running := s.start()
	answered := make(chan engine.Verdict)
	go func() {
		answer, _ := s.decide("frob")
		answered <- answer.Decision
	}()
	s.await("the ask's notification", func() bool { return len(s.notifications()) == 1 })
	id := running.Gate.Asks()[0].Record
	s.check(running.Close())
	if verdict := <-answered; verdict == engine.Allow {
		t.Fatal("the held call was allowed")
	}
	if record, err := s.start().History.Get(t.Context(), id); err != nil || record.Outcome != history.Cancelled {
		t.Fatalf("got %q, %v", record.Outcome, err)
	}
}

func TestAMistypedPolicyLeavesTheLastGoodOneInForce(t *testing.T) {
	s := newScene(t, `{"mode":"plan"}`)
	running := s.start()
	s.write(s.at.Policy, "{\n\"mdoe\": \"auto\"}")
	s.await("one notice", func() bool { return len(s.notifications()) == 1 })
	if notice := s.notifications()[0]; !strings.Contains(notice, "policy.json:2") || !problemAbout(running, `"mode"`) {
		t.Errorf("the notice should name the line, and the problem the right key: %q, %+v", notice, running.Problems())
	}
	s.expect("frob", engine.Deny)
	s.check(running.Close())
	running = s.start()
	s.expect("frob", engine.Deny)

	s.write(s.at.Policy, `{"mode":"autonomous"}`)
	s.await("the mend", func() bool { return len(running.Problems()) == 0 })
	s.expect("frob", engine.Allow)
}

func TestATakenPortIsReportedAndOutlasted(t *testing.T) {
	s := newScene(t, `{"mode":"auto"}`)
	s.write(s.at.ZedSettings, `{}`)
	running := s.start()
	plan, err := running.Connections.PlanConnect("ollama")
	s.check(err)
	s.check(plan.Apply())
	address := fmt.Sprint("127.0.0.1:", running.Connections.Port())
	s.check(running.Close())

	var other net.Listener
	s.await("the port to be free", func() bool {
		other, err = net.Listen("tcp", address)
		return err == nil
	})
	running = s.start()
	if !problemAbout(running, "port") {
		t.Fatalf("got %+v", running.Problems())
	}
	s.expect("ls", engine.Allow)

	s.check(other.Close())
	s.await("the gateway", func() bool { return !problemAbout(running, "port") })
	response, err := http.Get("http://" + address + "/")
	s.check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusNotFound {
		t.Errorf("without the secret path the gateway answered %s", response.Status)
	}
}

func TestACorruptDatabaseIsSetAside(t *testing.T) {
	s := newScene(t, `{"mode":"auto"}`)
	garbage := strings.Repeat("not a database ", 1000)
	s.write(s.at.Database, garbage)
	running := s.start()
	s.expect("ls", engine.Allow)
	problems := running.Problems()
	if len(problems) != 1 {
		t.Fatalf("got %+v", problems)
	}
	if kept, err := os.ReadFile(problems[0].File); err != nil || !bytes.Equal(kept, []byte(garbage)) {
		t.Errorf("the damaged file was not kept: %v", err)
	}
}

func TestAReviewerOutageGivesOneNotice(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	s := newScene(t, fmt.Sprintf(`{"mode":"auto","ask_timeout_seconds":1,"reviewer":{"provider":"ollama","url":"http://%s","model":"m"}}`, closed.Addr()))
	s.check(errors.Join(err, closed.Close()))
	running := s.start()
	notices := func() int {
		return len(slices.DeleteFunc(s.notifications(), func(text string) bool {
			return strings.Contains(text, "frob") || strings.Contains(text, "With Away on")
		}))
	}
	s.expect("frob one", engine.Deny)
	s.await("the notice", func() bool { return notices() > 0 })
	s.expect("frob two", engine.Deny)
	s.expect("frob three", engine.Deny)
	s.expect("ls", engine.Allow)
	if notices() != 1 || s.shownWith("With Away on") != 1 || !problemAbout(running, "Reviewer") {
		t.Errorf("got %q, %+v", s.notifications(), running.Problems())
	}
}

func TestEverythingStoredIsPrivate(t *testing.T) {
	s := newScene(t, `{"mode":"auto"}`)
	s.check(os.MkdirAll(s.at.DataDir, 0o755))
	s.start()
	s.expect("ls", engine.Allow)
	for _, dir := range []string{s.at.DataDir, filepath.Dir(s.at.Socket)} {
		s.check(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Lstat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
			return nil
		}))
	}
}
