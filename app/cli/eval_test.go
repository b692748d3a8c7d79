package cli_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"chaperone/app/testing/scripted"
)

// The scripts get a reviewer at $REVIEWER that denies after "look around",
// breaks after "garble", and allows all else.
func TestEval(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the scripts use Linux's paths")
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/eval",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(scripted.NewReviewer(func(prompt string) (decision, reason string) {
				switch {
				case strings.Contains(prompt, "look around"):
					return "deny", "Not asked for."
				case strings.Contains(prompt, "garble"):
					return "perhaps", ""
				}
				return "allow", "Looks fine."
			}))
			env.Defer(server.Close)
			env.Setenv("REVIEWER", server.URL)
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"expand": expand},
	})
}
