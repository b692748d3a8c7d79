package gateway_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/history"
	"chaperone/app/testing/scripted"
)

const (
	fakePassword = `fake"hunter-7731`
	placeholder  = "[hidden-by-Chaperone: DB_PASSWORD in .env]"
	fakeEnv      = "NODE_ENV=development\nPORT=3000\nDB_HOST=localhost\nDB_PASSWORD='" + fakePassword + "'\n"
)

// printed has the agent run a command with this output, and returns the result as the model got it.
func (w *world) printed(a *scripted.Agent, command, output string) string {
	w.t.Helper()
	w.willCall(terminal(command))
	wantTools(w.t, must(a.Say(w.t.Context(), "go on")), "terminal")
	must(a.Answer(w.t.Context(), output))
	results := resultsOf(w.lastRequest())
	return results[len(results)-1]
}

func resultsOf(request scripted.Request) (texts []string) {
	for _, m := range request.Messages {
		for _, result := range m.Results {
			texts = append(texts, result.Text)
		}
	}
	return texts
}

func (w *world) wantNeverSent(value string) {
	w.t.Helper()
	for _, request := range w.model.Requests() {
		if bytes.Contains(request.Body, []byte(value)) {
			w.t.Fatalf("the provider got %s in %s", value, request.Body)
		}
	}
}

func TestAValueNeverReachesTheProvider(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect scripted.Dialect) {
		w := newWorld(t, object{"mode": "autonomous"})
		env := filepath.Join(w.project, ".env")
		w.write(env, fakeEnv)
		a := w.agent(dialect)
		token := "ghp_" + strings.Repeat("fake0", 8)
		got := w.printed(a, "echo test", "development localhost:3000 "+fakePassword+" "+token)
		wantIn(t, got, "development localhost:3000 "+placeholder+" [hidden-by-Chaperone: a token that starts with ghp_]")
		w.wait("the note", func() bool {
			records := must(w.history.Query(t.Context(), history.Filter{})).Records
			return records[0].Note == "Hidden from the model: DB_PASSWORD in .env, a token that starts with ghp_."
		})

		thread := a.History[:len(a.History)-1]
		first := w.lastRequest().Body
		for what, change := range map[string]func(){
			"nothing":   func() {},
			"a rename":  func() { w.write(env, strings.Replace(fakeEnv, "DB_PASSWORD", "PASSWORD", 1)) },
			"a change":  func() { w.write(env, "DB_PASSWORD=fakeother99\n") },
			"a restart": func() { _ = os.Remove(env); w.restart(a) },
		} {
			change()
			a.History = thread[:len(thread):len(thread)]
			if must(a.Step(t.Context())); !bytes.Equal(w.lastRequest().Body, first) {
				t.Errorf("after %s the request is\n%s\nand was\n%s", what, w.lastRequest().Body, first)
			}
		}
		_ = os.Remove(env)
		w.restart(a)
		wantIn(t, w.printed(a, "echo again", "still "+fakePassword), "still "+placeholder)

		// A request for a summary names no workspace.
		a.System, a.Tools = "", nil
		w.restart(a)
		must(a.Say(t.Context(), "Sum this up."))
		w.wantNeverSent("hunter-7731")
		w.wantNeverSent(token)
		must(0, filepath.WalkDir(w.locations.DataDir, func(file string, _ fs.DirEntry, _ error) error {
			if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("hunter-7731")) || bytes.Contains(content, []byte(token)) {
				t.Errorf("%s holds a value", file)
			}
			return nil
		}))
	})
}

func TestValuesAreKnownAsTheFilesChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "autonomous"})
	a := w.agent(scripted.Anthropic)
	env := filepath.Join(w.project, "api", ".env")
	// One command makes the file and prints its value. The next prints a value and replaces it.
	for _, step := range []struct{ content, prints string }{{"A_KEY=fakefirst1\nB_KEY=fakesecond2\n", "fakefirst1"}, {"", "fakesecond2"}} {
		w.willCall(terminal("echo " + fmt.Sprint(len(step.content))))
		must(a.Say(t.Context(), "go on"))
		w.write(env, step.content)
		must(a.Answer(t.Context(), step.prints))
		w.wantNeverSent(step.prints)
	}
	wantIn(t, strings.Join(resultsOf(w.lastRequest()), " "), "A_KEY in api/.env", "B_KEY in api/.env")

	w.write(env, "DB_PASSWORD=fakeshared\nMAIL_PASSWORD=fakemarked\n")
	w.write(env+".example", "DB_PASSWORD=fakeshared\n")
	wantIn(t, w.printed(a, "echo a", "fakeshared fakemarked"), "fakeshared [hidden")
	w.write(w.locations.Policy, fmt.Sprintf(`{"mode": "autonomous", "not_secrets": [%q]}`, env))
	wantIn(t, w.printed(w.agent(scripted.Anthropic), "echo b", "now fakemarked"), "now fakemarked")
}

func TestAPasswordAmongSettingsIsHidden(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "autonomous"})
	w.write(filepath.Join(w.project, "config", "database.yml"), "database: shop_development\npassword: fakehunter77\n")
	// The search for such files runs beside the model's first reply.
	w.wait("the placeholder", func() bool {
		got := w.printed(w.agent(scripted.Anthropic), "echo test", "shop_development fakehunter77")
		return strings.Contains(got, "shop_development [hidden-by-Chaperone: password in config/database.yml]")
	})
}

func TestACountOfTokensShowsNoValue(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "autonomous"})
	w.write(filepath.Join(w.project, ".env"), fakeEnv)
	a := w.agent(scripted.Anthropic)
	w.printed(a, "echo test", fakePassword)
	got := make(chan string, 1)
	w.serve(func(_ http.ResponseWriter, r *http.Request) { got <- string(must(io.ReadAll(r.Body))) })
	body := string(must(io.ReadAll(must(a.NewRequest(t.Context())).Body)))
	response, err := http.DefaultClient.Do(post(w.url+"/v1/messages/count_tokens", body))
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if sent := <-got; strings.Contains(sent, "hunter-7731") || !strings.Contains(sent, placeholder) {
		t.Errorf("the provider got %s", sent)
	}
}

func TestAPlaceholderIsNeverWritten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "bypass", "bypass_enabled": true})
	for _, c := range []scripted.Call{
		terminal("echo '" + placeholder + "'"),
		scripted.Use("write_file", object{"path": "shop/config.yml", "content": "password: " + placeholder}),
		scripted.Use("edit_file", object{"path": "shop/README.md", "edits": []object{{"old_text": "Shop", "new_text": placeholder}}}),
		scripted.Use("fetch", object{"url": "https://shop.example/?p=%5Bhidden-by-Chaperone%3A%20A%5D"}),
		{Name: "write_file", Input: `{"path": "shop/a.txt", "content": "[\u0068idden-by-Chaperone: A in .env]"}`},
	} {
		a := w.agent(scripted.Anthropic)
		w.willCall(c)
		wantTools(t, must(a.Say(t.Context(), "go on")), standIn)
		must(a.Answer(t.Context()))
		wantIn(t, resultsOf(w.lastRequest())[0], "placeholder that stands for a secret")
	}
	w.willCall(scripted.Use("grep", object{"regex": "hidden-by-Chaperone"}))
	wantTools(t, must(w.agent(scripted.Anthropic).Say(t.Context(), "look for it")), "grep")
}
