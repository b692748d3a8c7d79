package gateway_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/away"
	"chaperone/app/gate"
	"chaperone/app/testing/scripted"
	"chaperone/app/testing/testkit"
)

// awayWorld has Away on. A restart must be followed by [world.openAway].
func awayWorld(t *testing.T, policy object) *world {
	w := newWorld(t, policy)
	w.openAway()
	w.setAway(true)
	return w
}

func (w *world) openAway() { w.gate.Away = away.OpenLog(w.locations.DataDir) }

func (w *world) setAway(on bool) { testkit.Must(w.t, w.gate.SetAway(on)) }

func (w *world) awaySummary() []away.ThreadSummary {
	return must(w.gate.Away.Summary(w.t.Context(), away.Sources{History: w.history})).Threads
}

// tries has the agent make one call, after a new message if one is given. It returns what Zed gets.
func (w *world) tries(a *scripted.Agent, message string, call scripted.Call) scripted.Reply {
	w.willCall(call)
	if message != "" {
		return must(a.Say(w.t.Context(), message))
	}
	return must(a.Answer(w.t.Context()))
}

func TestAwayRefusesWhatWouldAskAndSumsItUp(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect scripted.Dialect) {
		w := awayWorld(t, object{"mode": "accept-edits", "ask_in": "zed"})
		a := w.agent(dialect)
		wantTools(t, w.tries(a, "tidy up", terminal("./migrate")), standIn)
		wantTools(t, w.tries(a, "", readFile("README.md")), "read_file")
		wantIn(t, w.lastRequest().Results()[0].Text, "Away is on", "Carry on with all that you can", "list of what you left")
		wantTools(t, w.tries(a, "", readFile(".env")), standIn)
		if got := w.awaySummary()[0].Ending; got != away.Open || len(w.gate.Asks()) > 0 {
			t.Errorf("%s, with the asks %v", got, w.gate.Asks())
		}
		must(a.Answer(t.Context()))
		w.wait("the end of the turn", func() bool { return w.awaySummary()[0].Ending == away.Finished })

		w.restart(a)
		w.openAway()
		threads := w.awaySummary()
		if !w.gate.IsAway() || len(threads) != 1 || threads[0].Request != "tidy up" || threads[0].Ran != 1 || len(threads[0].Refused) != 2 {
			t.Fatalf("%+v", threads)
		}
		asked, secret := threads[0].Refused[0], threads[0].Refused[1]
		wantIn(t, asked.Subject+asked.Reason+secret.Reason, "./migrate", "Accept edits", "secret")
		if asked.Approval != away.Offered || secret.Approval != away.Barred || w.gate.Away.Approve(secret.Record, true) == nil {
			t.Errorf("%+v", threads[0].Refused)
		}
	})
}

func TestAwayLeavesNoCallToAPromptInZed(t *testing.T) {
	t.Parallel()
	w := awayWorld(t, object{"mode": "bypass", "bypass_enabled": true})
	w.write(w.locations.ZedSettings, `{"agent":{"tool_permissions":{"tools":{"terminal":{"always_confirm":[{"pattern":"^touch"}]}}}}}`)
	a := w.agent(scripted.Chat)
	for _, call := range []scripted.Call{
		terminal("touch confirmed"),
		scripted.Use("write_file", object{"path": "shop/.zed/tasks.json", "content": "[]"}),
		scripted.Use("ask_user", object{"question": "Which one?"}),
	} {
		wantTools(t, w.tries(a, "go on", call), standIn)
	}
	for _, call := range w.awaySummary()[0].Refused {
		if call.Approval != away.Barred {
			t.Errorf("%s is on offer, though only Zed can take the answer", call.Subject)
		}
	}
	// So does a grant that Zed cannot be given.
	w.write(w.locations.ZedGlobal, "{ broken")
	wantTools(t, w.tries(a, "go on", terminal("ls")), standIn)
	if asks := w.gate.Asks(); len(asks) > 0 {
		t.Error(asks)
	}
}

func TestSwitchingAwayOnEndsTheAsksButThatOfAnArtifactStore(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "accept-edits", "ask_in": "notification", "artifact_stores": []string{"models"}})
	w.openAway()
	w.write(filepath.Join(w.project, "models", "a.txt"), "a")
	w.willCall(terminal("./migrate"), readFile("models/a.txt"))
	reply := later(t.Context(), w.agent(scripted.Chat), "tidy up")
	w.ask("./migrate")
	w.ask("shop/models/a.txt")
	w.setAway(true)
	w.wait("one ask to end", func() bool { return len(w.gate.Asks()) == 1 })
	w.answer("shop/models/a.txt", gate.AllowOnce)
	wantTools(t, must(reply()), standIn, "read_file")
	if refused := w.awaySummary()[0].Refused; len(refused) != 1 || refused[0].Approval != away.Offered {
		t.Errorf("%+v", refused)
	}
}

func TestAnApprovalCoversOneTryOfOneCallInOneThread(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"default", "auto"} {
		w := awayWorld(t, object{"mode": mode})
		call := terminal("rm -rf ~/notes")
		a, other := w.agent(scripted.Chat), w.agent(scripted.Chat)
		wantTools(t, w.tries(a, "tidy up", call), standIn)
		record := w.awaySummary()[0].Refused[0].Record
		testkit.Must(t, w.gate.Away.Approve(record, true))
		testkit.Must(t, w.gate.Away.Approve(record, false))
		wantTools(t, w.tries(a, "try again", call), standIn)

		testkit.Must(t, w.gate.Away.Approve(record, true))
		w.restart(a, other)
		w.openAway()
		wantTools(t, w.tries(other, "something else", call), standIn)
		wantTools(t, w.tries(a, "try again", terminal("rm -rf ~/notes ~/more")), standIn)
		wantTools(t, w.tries(a, "I approved it, so try again", call), "terminal")
		if got := w.awaySummary()[0].Refused[0].Approval; got != away.Used {
			t.Errorf("%s: the approval is %s", mode, got)
		}
		wantTools(t, w.tries(a, "", call), standIn)

		// A rule that has come since outranks it.
		testkit.Must(t, w.gate.Away.Approve(record, true))
		w.write(w.locations.Policy, `{"mode":"plan"}`)
		wantTools(t, w.tries(a, "try again", call), standIn)
	}
}

func TestALimitSetAfterAnApprovalAsksAgain(t *testing.T) {
	t.Parallel()
	w := awayWorld(t, object{"mode": "auto"})
	a := w.agent(scripted.Chat)
	wantTools(t, w.tries(a, "tidy up", terminal("git push")), standIn)
	w.setAway(false)
	testkit.Must(t, w.gate.Away.Approve(w.awaySummary()[0].Refused[0].Record, true))
	w.willCall(terminal("git push"))
	reply := later(t.Context(), a, "Do not push after all.")
	w.answer("git push", gate.Refuse)
	wantTools(t, must(reply()), standIn)
}

func TestThePauseStrandsNoJobWhileAway(t *testing.T) {
	t.Parallel()
	w := awayWorld(t, object{"mode": "auto"})
	a := w.agent(scripted.Chat)
	for i := range 3 {
		wantTools(t, w.tries(a, "tidy up", terminal(fmt.Sprint("git push origin b", i))), standIn)
	}
	wantTools(t, w.tries(a, "", terminal("rm -rf ~/really")), "terminal")
	if pauses := w.gate.Pauses(); len(pauses) > 0 {
		t.Error(pauses)
	}
	if w.setAway(false); len(w.gate.Pauses()) != 1 {
		t.Error("the pause does not hold on return")
	}
}

func TestAnAgentThatKeepsTryingCostsNoMoreTokens(t *testing.T) {
	t.Parallel()
	push := terminal("git push")
	for name, test := range map[string]struct {
		call    func(step int) scripted.Call
		replies int
	}{
		"the same call": {func(int) scripted.Call { return push }, 4},
		"with waits":    {func(i int) scripted.Call { return []scripted.Call{push, readFile("README.md")}[i%2] }, 9},
		"in new words":  {func(i int) scripted.Call { return terminal(fmt.Sprint("git push origin b", i)) }, 10},
		"between work":  {func(i int) scripted.Call { return []scripted.Call{push, readFile(fmt.Sprint(i))}[i%2] }, 99},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := awayWorld(t, object{"mode": "default"})
			a := w.agent(scripted.Chat)
			reply := w.tries(a, "publish", test.call(0))
			for i := 1; i < test.replies; i++ {
				reply = w.tries(a, "", test.call(i))
			}
			wantIn(t, reply.Text, "kept trying")
			if !strings.Contains(string(w.lastRequest().Body), "Chaperone ends your turn") {
				t.Error("the agent was not warned")
			}
			if reply, err := a.Answer(t.Context()); reply.Status != http.StatusForbidden || len(w.model.Requests()) != test.replies {
				t.Fatalf("%v, after %d requests", err, len(w.model.Requests()))
			}
			if got := w.awaySummary()[0].Ending; got != away.Halted {
				t.Error(got)
			}
			wantTools(t, w.tries(a, "leave that, and read on", readFile("README.md")), "read_file")
		})
	}
}

func TestTheSummaryNamesCommitsAndAFailedReply(t *testing.T) {
	t.Parallel()
	w := awayWorld(t, object{"mode": "default"})
	git := func(date string, args ...string) {
		cmd := exec.Command("git", append([]string{"-C", w.project, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Env = []string{"HOME=" + w.locations.Home, "GIT_COMMITTER_DATE=" + date}
		testkit.Must(t, cmd.Run())
	}
	git("", "init", "-q")
	git("2020-01-01T00:00:00", "commit", "--allow-empty", "-m", "Long before")
	a := w.agent(scripted.Chat)
	w.tries(a, "tidy up", readFile("README.md"))
	git("", "checkout", "-b", "side")
	git("", "commit", "--allow-empty", "-m", "On a branch")
	git("", "checkout", "-")
	w.will(scripted.Reply{Status: http.StatusTooManyRequests})
	_, _ = a.Answer(t.Context())
	w.wait("the failure", func() bool { return w.awaySummary()[0].Ending == away.Failed })
	if commits := w.awaySummary()[0].Commits; len(commits) != 1 || commits[0].Subject != "On a branch" {
		t.Error(commits)
	}
}
