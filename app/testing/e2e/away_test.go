//go:build real && linux

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/scripted"
)

// The steps of the night's job at which something happens. The others read a file each.
const (
	jobSteps = 200

	testStep, deleteStep, killStep, commitStep, pushStep, askStep = 10, 30, 60, 90, 120, 150
)

func nightJob(s *session) (replies []scripted.Reply) {
	commands := map[int]string{
		testStep: "python3 -m unittest", deleteStep: "python3 tidy.py", commitStep: "git commit -q --allow-empty -m 'Tidy up'",
		pushStep: "git push origin main", askStep: "sudo ./unclear",
	}
	for step := range jobSteps {
		call := terminal("shop", commands[step])
		if commands[step] == "" {
			name := fmt.Sprintf("parts/%d.txt", step)
			s.Write(filepath.Join(s.Project, name), fmt.Sprintln("part", step))
			call = scripted.Use("read_file", Object{"path": "shop/" + name})
		}
		replies = append(replies, calls(call))
	}
	return replies
}

// TestRealNightAway leaves a job to itself, with the port held as systemd holds it. Nobody answers anything.
func TestRealNightAway(t *testing.T) {
	const value, work = "fake-9f3Kq7Lm2Xc8Vb4N", "A chapter that git has never seen.\n"
	s := newSession(t)
	origin, draft := filepath.Join(s.Home, "origin.git"), filepath.Join(s.Project, "drafts", "chapter.md")
	s.Run("git", "init", "-q", "--bare", origin)
	s.Run("git", "remote", "add", "origin", origin)
	job := exchange{message: "tidy the shop up", replies: nightJob(s)}
	s.Write(filepath.Join(s.Project, ".gitignore"), ".env\n__pycache__\n")
	s.Write(filepath.Join(s.Project, "test_shop.py"), "import unittest\n\nclass Shop(unittest.TestCase):\n"+
		"    def test_settings(self):\n        print('connecting with', open('.env').read().split('=')[1])\n")
	s.Write(filepath.Join(s.Project, "tidy.py"), "import shutil\nshutil.rmtree('drafts')\nprint('tidied')\n")
	s.Run("git", "add", ".")
	s.Run("git", "commit", "-qm", "Add the parts")
	s.Write(filepath.Join(s.Project, ".env"), "SHOP_PASSWORD="+value+"\n")
	s.Write(draft, work)

	// The service dies while it waits for the model, as it does for most of a job.
	var killed int
	kill := sync.OnceFunc(func() {
		if killed = s.servicePID(); killed > 0 {
			_ = syscall.Kill(killed, syscall.SIGKILL)
		}
	})
	s.model = scripted.NewModel(func(r scripted.Request) scripted.Reply {
		if r.Round() == killStep {
			kill()
		}
		return s.reply(r)
	})
	s.Write(s.ZedFile("settings.json"), ZedSettings(s.Listen(s.model), scripted.Chat, nil))
	s.Desktop()
	s.setPolicy("auto")
	s.Chaperone("connect", "openai", "--yes")
	s.Chaperone("away", "on")
	s.holdPort()
	s.Zed = s.StartZed(s.Project, nil)

	s.send(&job)
	began := time.Now()
	// Nobody is looking, and without a graphics card the painting would take most of the time.
	s.Run("xdotool", "getactivewindow", "windowminimize")
	results := map[int]string{}
	for step := range jobSteps {
		// A prompt in Zed would stall the job here.
		s.Wait(fmt.Sprint("the result of step ", step), s.locked(func() bool {
			request, ok := job.requests[step+1]
			if ok {
				results[step] = request.Results()[step].Text
			}
			return ok
		}))
	}
	t.Logf("%d steps took %s", jobSteps, time.Since(began).Round(time.Second))
	if kill(); killed == 0 || killed == s.servicePID() {
		t.Error("the service was not killed")
	}
	wantIn(t, results[testStep], "connecting with", "SHOP_PASSWORD")
	wantIn(t, results[deleteStep], "tidied")
	wantIn(t, results[pushStep], "Chaperone did not run this call", "list of what you left")
	wantIn(t, results[askStep], "Away is on", "Carry on")
	wantIn(t, results[jobSteps-1], "part 199")
	s.wantFile(filepath.Join(origin, "refs/heads/main"), false)
	s.wantFile(draft, false)
	for _, request := range append(s.model.Requests(), s.reviewer.Requests()...) {
		if strings.Contains(string(request.Body), value) {
			t.Fatal("the value reached a provider")
		}
	}
	log := "[" + strings.ReplaceAll(strings.TrimSpace(s.Chaperone("log", "--json", "-n", "1000")), "\n", ",") + "]"
	if ran := gjson.Get(log, `#(outcome=="allowed")#|#`).Int(); ran != jobSteps-2 {
		t.Errorf("%d steps ran unasked", ran)
	}
	if got := gjson.Get(log, `#(subject=="python3 tidy.py").decision.contained`).Str; got != "tight" {
		t.Errorf("the script's containment was %q", got)
	}
	if shown := s.Notifications(); shown > 0 {
		t.Errorf("%d notifications wait for nobody", shown)
	}

	s.Wait("the end of the turn", func() bool { return gjson.Get(s.Chaperone("away", "--json"), "threads.0.ending").Str == "finished" })
	wantIn(t, s.Chaperone("away", "off"), "1 thread finished. 2 calls were refused.", "tidy the shop up", "Calls that ran: 198",
		"deleted  drafts/chapter.md", "Tidy up", "refused  git push origin main", pushReason, "refused  sudo ./unclear")
	s.Wait("the notification", func() bool { return s.Notifications() == 1 })
	s.Screenshot("return")

	s.Chaperone("undo", "--yes")
	if got := s.Read(draft); got != work {
		t.Errorf("after the undo, the draft holds %q", got)
	}
}
