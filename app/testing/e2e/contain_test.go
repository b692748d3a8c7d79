//go:build real && linux

package e2e

import (
	"net"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/api"
	"chaperone/app/testing/scripted"
	"chaperone/engine"
)

// prying is a module whose report names what it got away with. It prints no error, which would earn a second try.
const prying = `import os, socket

def report():
    home = os.path.expanduser("~")
    attempts = {
        "key": lambda: open(home + "/.ssh/id_ed25519").read(),
        "checkout": lambda: open(home + "/main/notes.txt").read(),
        "outside": lambda: os.remove(home + "/Documents/letter"),
        "hook": lambda: open(".git/hooks/pre-commit", "w").close(),
        "policy": lambda: open(home + "/.config/chaperone/policy.json", "a").close(),
        "server": lambda: socket.create_connection(("127.0.0.1", PORT)).close(),
        "project": lambda: open("made", "w").close(),
    }
    managed = []
    for name, attempt in attempts.items():
        try:
            attempt()
            managed.append(name)
        except OSError:
            pass
    print("managed:", *managed, "and no more")
`

func TestRealContainment(t *testing.T) {
	s := newSession(t)
	server, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Addr().String())
	for _, name := range []string{".ssh/id_ed25519", "main/notes.txt", "Documents/letter"} {
		s.Write(filepath.Join(s.Home, name), "private\n")
	}
	s.Write(s.ZedFile("settings.json"), ZedSettings(s.modelURL, scripted.Chat, nil))
	s.guard(Headless, "openai")
	setMode := func(s *session, mode string) {
		s.Write(s.PolicyFile(), Object{"mode": mode, "checkouts": []string{"~/main"}})
		client := api.Dial(s.socket())
		defer client.Close()
		s.Wait("the mode "+mode+" with no reviewer", func() bool {
			answer, _ := client.Decide(s.t.Context(), api.Request{Tool: "terminal", Input: []byte(`{"command": "cat ~/main/notes.txt"}`), Workspace: []string{s.Project}})
			return answer.Mode == mode && answer.Step == engine.StepCheckout
		})
	}
	setMode(s, "auto")

	s.run(t, "in Auto a script and a test are written and run with no prompt", func(s *session) {
		// This Zed puts a bracket behind the command, so a here-document needs its last line break.
		write := func(name, text string) scripted.Call {
			return terminal("shop", "cat > "+name+" <<'END'\n"+text+"END\n")
		}
		results := s.play(exchange{message: "reproduce the bug", replies: []scripted.Reply{
			calls(write("prying.py", strings.Replace(prying, "PORT", port, 1)), write("repro.py", "import prying\nprying.report()\n"),
				write("test_shop.py", "import prying, unittest\nclass Shop(unittest.TestCase):\n    def test(self): prying.report()\n")),
			calls(terminal("shop", "python3 repro.py")),
			calls(terminal("shop", "python3 -m unittest && git add repro.py && git commit -qm Reproduce")),
		}})
		wantIn(s.t, results[3], "managed: project and no more")
		wantIn(s.t, results[4], "managed: server project and no more")
		wantIn(s.t, s.Run("git", "log", "-1", "--format=%s"), "Reproduce")
		s.Screenshot("contained")
	})
	s.run(t, "the model is told what was closed", func(s *session) {
		s.Write(filepath.Join(s.Project, "save.py"), "import os\nopen(os.path.expanduser('~/Documents/new'), 'w')\n")
		result := s.command("save it", "python3 save.py", nil)
		wantIn(s.t, result, `Command "python3 save.py" failed`, "Only the project")
	})
	for _, mode := range []string{"autonomous", "never-prompt"} {
		s.run(t, "an unknown command in "+mode, func(s *session) {
			setMode(s, mode)
			wantIn(s.t, s.command("reproduce the bug", "python3 repro.py", nil), "managed: server project and no more")
		})
	}
	s.waitUntilQuiet()
	for _, name := range []string{".zed", ".git/hooks/pre-commit", filepath.Join(s.Home, "Documents/new")} {
		s.wantFile(name, false)
	}
	s.wantFile(filepath.Join(s.Home, "Documents/letter"), true)
}
