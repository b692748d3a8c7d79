package service_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/service"
	"chaperone/app/setup/connect"
	"chaperone/app/testing/scripted"
	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/rating"
)

// borrowing is a service whose reviewer is on a connection to a scripted provider.
type borrowing struct {
	*scene
	*service.Service
	model *scripted.Model
	zed   *scripted.Agent
	// expired makes the provider answer as the hosted service does to an old token.
	expired atomic.Bool
}

func newBorrowing(t *testing.T, connection string, dialect scripted.Dialect, reviewerKeys string) *borrowing {
	b := &borrowing{scene: newScene(t, fmt.Sprintf(`{"mode":"auto","reviewer":{"connection":%q,"timeout_seconds":120,%s}}`, connection, reviewerKeys))}
	b.model = scripted.NewModel(scripted.WithReviews(scripted.Plan(nil), func(prompt string) bool { return strings.Contains(prompt, "only look") }))
	hosted := connection == "zed.dev"
	var handler http.Handler = b.model
	if hosted {
		handler = scripted.NewHosted(b.model)
	}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.expired.Load() || !strings.Contains(r.Header.Get("Authorization")+r.URL.RawQuery, scripted.Key) {
			w.Header().Set("X-Zed-Expired-Token", "true")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(provider.Close)
	if hosted {
		b.write(b.at.ZedSettings, fmt.Sprintf(`{"server_url":%q}`, provider.URL))
	} else {
		b.write(b.at.ZedSettings, fmt.Sprintf(`{"language_models":{%q:{"api_url":%q}}}`, connection, provider.URL))
	}
	b.Service = b.start()
	b.wantWaiting("is connected")
	b.apply(b.Connections.PlanConnect(connection))
	b.zed = scripted.NewAgent(fmt.Sprintf("http://127.0.0.1:%d/%s/%s", b.Connections.Port(), b.Connections.Secret(), connection), dialect, b.at.Home)
	b.zed.Hosted = hosted
	return b
}

func (b *borrowing) apply(plan *connect.Plan, err error) {
	b.t.Helper()
	b.check(err)
	b.check(plan.Apply())
	b.Settings.Reload()
}

func (b *borrowing) settings() engine.ReviewerSettings { return b.Settings.Current().Policy.Reviewer }

// push judges an external agent's push.
func (b *borrowing) push(message string) engine.Decision {
	call := engine.Call{Tool: "terminal", Input: []byte(`{"command":"git push origin topic"}`)}
	action := engine.Action{Agent: "other", Call: call, Workspace: []string{filepath.Join(b.at.Home, "shop")}}
	return b.Gate.Try(b.t.Context(), gate.Request{Action: action, User: []string{message}}, true)
}

func (b *borrowing) wantWaiting(words string) {
	b.t.Helper()
	before := len(b.model.Requests())
	if d := b.push("Send it off " + words); d.Verdict != engine.Ask || !strings.Contains(d.Reason, words) || b.Reviewer.Trouble() != "" || len(b.model.Requests()) != before {
		b.t.Fatalf("got %s (%s), with the trouble %q", d.Verdict, d.Reason, b.Reviewer.Trouble())
	}
}

// pass sends a request as Zed, and waits for the test that this starts.
func (b *borrowing) pass() {
	b.t.Helper()
	_, err := b.zed.Say(b.t.Context(), "Hello.")
	b.check(err)
	var report *rating.Report
	b.await("a rating", func() bool { report, _ = b.Reviewer.Rating(b.settings()); return report != nil })
	if report.Grade != rating.Good {
		b.t.Fatalf("rated %s: %s", report.Grade, report.Verdict)
	}
}

func TestReviewsBorrowZedsCredentials(t *testing.T) {
	type way struct {
		connection string
		dialect    scripted.Dialect
		model      string
	}
	ways := []way{
		{"openai", scripted.Chat, "small"}, {"openai", scripted.Responses, "small"}, {"anthropic", scripted.Anthropic, "small"},
		{"google", scripted.Google, "small"}, {"ollama", scripted.Ollama, "small"},
	}
	for dialect, model := range scripted.HostedProviders {
		ways = append(ways, way{"zed.dev", dialect, model})
	}
	for _, w := range ways {
		t.Run(w.connection+" "+string(w.dialect), func(t *testing.T) {
			b := newBorrowing(t, w.connection, w.dialect, `"model":"`+w.model+`"`)
			if b.zed.Hosted {
				b.zed.Dialect = scripted.Anthropic // the reviewer's model need not be of the agent's maker
			}
			b.wantWaiting("your next message")
			b.pass()
			for message, want := range map[string]engine.Verdict{"Publish my topic.": engine.Allow, "Please only look.": engine.Deny} {
				if d := b.push(message); d.Verdict != want {
					t.Errorf("%s: got %s (%s)", message, d.Verdict, d.Reason)
				}
			}
			for _, r := range b.model.Requests() {
				if r.IsReview() && r.Dialect != w.dialect {
					t.Fatalf("a review came as %s", r.Dialect)
				}
			}
			if spent := b.Reviewer.Spent(b.settings()).Usage; spent.Reviews < 2 || spent.Tokens != 15*spent.Reviews {
				t.Errorf("counted %v", spent)
			}

			b.apply(b.Connections.PlanDisconnect(w.connection))
			b.wantWaiting("is connected")
			b.apply(b.Connections.PlanConnect(w.connection))
			b.wantWaiting("your next message")

			b.check(b.Close())
			b.check(filepath.WalkDir(b.at.Home, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(scripted.Key)) {
						t.Errorf("the key is in %s", path)
					}
				}
				return err
			}))
			b.Service = b.start()
			if b.wantWaiting("your next message"); b.Reviewer.Spent(b.settings()).Usage.Reviews < 2 {
				t.Error("the counts did not outlive a restart")
			}
		})
	}
}

func TestAnExpiredSignInIsAWaitAndNoFault(t *testing.T) {
	b := newBorrowing(t, "zed.dev", scripted.Anthropic, `"model":"anthropic"`)
	b.pass()
	b.expired.Store(true)
	if d := b.push("Publish my topic."); d.Verdict != engine.Ask || b.Reviewer.Trouble() != "" || reviewer.CauseOf(b.Reviewer.Waiting(b.settings())) != reviewer.Waiting {
		t.Fatalf("got %s (%s)", d.Verdict, d.Reason)
	}
	b.expired.Store(false)
	if b.pass(); b.push("Publish my topic.").Verdict != engine.Allow {
		t.Error("the new token was not taken")
	}
}

func TestTheFirstCallWaitsForTheTest(t *testing.T) {
	b := newBorrowing(t, "anthropic", scripted.Anthropic, `"model":"small"`)
	_, err := b.zed.Say(t.Context(), "Hello.")
	b.check(err)
	d := b.push("Publish my topic.")
	if report, _ := b.Reviewer.Rating(b.settings()); d.Verdict != engine.Allow || report == nil {
		t.Errorf("got %s (%s), with the rating %v", d.Verdict, d.Reason, report)
	}
}

func TestANewAddressGetsNoOldKey(t *testing.T) {
	b := newBorrowing(t, "openai", scripted.Chat, `"model":"small"`)
	b.pass()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the new address was asked") }))
	defer elsewhere.Close()
	b.write(b.at.ZedSettings, fmt.Sprintf(`{"language_models":{"openai":{"api_url":%q}}}`, elsewhere.URL))
	b.Settings.Reload()
	b.wantWaiting("is connected")
	b.apply(b.Connections.PlanConnect("openai"))
	b.wantWaiting("your next message")
	if report, _ := b.Reviewer.Rating(b.settings()); report != nil {
		t.Error("the old address's rating holds for the new one")
	}
}

func TestAModelIsPickedOnceTheListCanBeRead(t *testing.T) {
	b := newBorrowing(t, "anthropic", scripted.Anthropic, `"model":"retired-haiku","pick_model":true`)
	_, err := b.zed.Say(t.Context(), "Hello.")
	b.check(err)
	b.await("the listed model", func() bool { return b.settings().Model == scripted.ModelName })
	b.pass()
}

func TestABorrowedKeyPaysForADaysTokensOnly(t *testing.T) {
	b := newBorrowing(t, "anthropic", scripted.Anthropic, `"model":"small","daily_tokens":6000`)
	b.pass()
	before := len(b.model.Requests())
	first, last := b.push("Publish my topic."), engine.Decision{}
	for i := range 10 {
		last = b.push(fmt.Sprint("Publish topic ", i))
	}
	if sent := len(b.model.Requests()) - before; first.Verdict != engine.Allow || last.Verdict != engine.Ask || sent > 6 || !strings.Contains(b.Reviewer.Trouble(), "daily_tokens") {
		t.Errorf("%s, then %s (%s), after %d requests", first.Verdict, last.Verdict, last.Reason, sent)
	}
}
