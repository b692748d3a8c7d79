package cli_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"chaperone/app/api"
	"chaperone/app/notify"
	"chaperone/app/service"
	"chaperone/app/testing/testkit"
	"chaperone/app/undo"
	"chaperone/engine"
	"chaperone/settingswatch"
)

type unseenNotices struct{}

func (unseenNotices) Show(context.Context, notify.Notification, func(string)) (func(), error) {
	return func() {}, nil
}

func TestUndoBesideARunningAndAStoppedService(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it uses Linux's paths")
	}
	at := settingswatch.LocateIn(t.TempDir())
	project := filepath.Join(at.Home, "shop")
	testkit.Save(t, at.Policy, `{"mode": "bypass", "bypass_enabled": true}`)
	testkit.Save(t, project+"/src/a.txt", "one\n")
	testkit.Save(t, project+"/data/orders.csv", "1,2\n")
	chaperone := func(input, args string, code int, want ...string) {
		t.Helper()
		cmd := exec.Command("chaperone", strings.Fields(args)...)
		cmd.Dir, cmd.Env, cmd.Stdin = project+"/src", []string{"HOME=" + at.Home, "PATH=" + os.Getenv("PATH")}, strings.NewReader(input)
		out, _ := cmd.CombinedOutput()
		for _, pattern := range want {
			if cmd.ProcessState.ExitCode() != code || !regexp.MustCompile(pattern).Match(out) {
				t.Fatalf("%s: want %d and %q, got %v:\n%s", args, code, pattern, cmd.ProcessState, out)
			}
		}
	}
	chaperone("", "undo", 1, "nothing to undo")
	chaperone("", "undo a.txt", 2, "--file")
	chaperone("", "undo 7", 1, "no step 7")

	running, err := service.Start(t.Context(), service.Options{Locations: at, Notifier: unseenNotices{}})
	testkit.Must(t, err)
	defer running.Close()
	client := api.Dial(at.Socket)
	defer client.Close()
	step := func(command string) bool {
		t.Helper()
		input, _ := json.Marshal(map[string]string{"command": command})
		s := api.Step{Token: rand.Text(), Workspace: []string{project}, Calls: []api.StepCall{{Call: engine.Call{Tool: "terminal", Input: input}}}}
		s.Session = api.Session{Agent: "some-agent", ID: "1", Key: "key"}
		result, err := client.Step(t.Context(), s, api.StepEvents{})
		if testkit.Must(t, err); result.Runs {
			cmd := exec.Command("sh", "-c", command)
			cmd.Dir = project
			testkit.Must(t, cmd.Run())
			testkit.Must(t, client.StepOver(t.Context(), s.Token, true))
			_, err := running.Undo.Steps(t.Context(), undo.Filter{})
			testkit.Must(t, err)
		}
		return result.Runs
	}
	step("echo two > src/a.txt; echo new > 'src/b\x1b.txt'")
	step("rm -r data")
	if step("chaperone undo --yes") || step("xargs chaperone undo") {
		t.Fatal("an agent may undo")
	}

	chaperone("", "undo --list", 0, `(?s)^2 .* rm -r data\n +deleted +\S+/shop/data/orders.csv\n1 .*changed +a.txt\n +created +b\\x1b.txt\n$`)
	chaperone("", "undo --list --json", 0, `^\{"id":2,.*"path":"data/orders.csv","action":"deleted".*"calls":\["rm -r data"\]\}\n\{"id":1,`)
	chaperone("", "undo", 1, `restore +\S+/orders.csv`, "add --yes")
	chaperone("", "undo --json", 0, `"move":"restore"`)
	testkit.WantText(t, project+"/data/orders.csv", "(missing)")
	chaperone("y\n", "undo", 0, "take that back: chaperone undo 3")
	testkit.WantText(t, project+"/data/orders.csv", "1,2\n")

	// The service goes on from what the command did.
	step("echo three > src/a.txt")
	chaperone("", "undo 4 --list", 0, `^4 .*\n +changed +a.txt\n$`)
	testkit.Must(t, running.Close())
	chaperone("", "undo --yes --json", 0, `"steps":\[4\].*"undo":5`)
	testkit.WantText(t, project+"/src/a.txt", "two\n")

	testkit.Save(t, project+"/src/a.txt", "mine\n")
	chaperone("", "undo --yes", 1, "^Step 1", "STOP +a.txt", "--edited keep")
	testkit.WantText(t, project+"/src/b\x1b.txt", "new\n")
	chaperone("", "undo --yes --file a.txt --edited overwrite", 0, "revert +a.txt")
	testkit.WantText(t, project+"/src/a.txt", "one\n")
	chaperone("", "undo 1 --since --yes", 0, "remove +b")
	chaperone("", "undo", 1, "nothing to undo")
	chaperone("", "undo 6 --yes", 0, "Undone")
	testkit.WantText(t, project+"/src/a.txt", "mine\n")
}
