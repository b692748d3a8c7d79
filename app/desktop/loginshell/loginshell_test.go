//go:build unix

package loginshell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chaperone/app/testing/testkit"
)

// login makes shell the user's, with these files in a new home folder.
func login(t *testing.T, shell string, files map[string]string) {
	path, err := exec.LookPath(shell)
	if err != nil {
		t.Skip(err)
	}
	home := t.TempDir()
	for name, text := range files {
		testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		testkit.Must(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	// Without it, fish starts a long job that writes there.
	for _, dir := range []string{".cache", ".local/share"} {
		testkit.Must(t, os.MkdirAll(filepath.Join(home, dir, "fish", "generated_completions"), 0o700))
	}
	for name, value := range map[string]string{
		"SHELL": path, "HOME": home, "ZDOTDIR": home, "PATH": "/desktop/bin:/usr/bin:/bin",
		"XDG_CONFIG_HOME": filepath.Join(home, ".config"), "XDG_DATA_HOME": filepath.Join(home, ".local/share"), "XDG_CACHE_HOME": filepath.Join(home, ".cache"),
		"ACME_API_KEY": "", "MY_REVIEWER": "", "https_proxy": "", "BANK_TOKEN": "", "NOTE": "",
	} {
		t.Setenv(name, value)
	}
}

func TestEachShellGivesOnlyWhatIsNeeded(t *testing.T) {
	variables := [][2]string{
		{"ACME_API_KEY", "fake key=1"}, {"MY_REVIEWER", "fake"}, {"https_proxy", "http://proxy.invalid"},
		{"BANK_TOKEN", "fake"}, {"XDG_DATA_HOME", "/elsewhere"},
	}
	const posix = "export PATH=/tools/bin:$PATH NOTE='a\nPATH=/wrong'\nread answer; false"
	for shell, c := range map[string]struct{ file, assign, rest string }{
		"bash": {".bashrc", "export N='V'", posix},
		"zsh":  {".zshrc", "export N='V'", posix},
		"dash": {".profile", "export N='V'", posix},
		"fish": {".config/fish/config.fish", "set -gx N 'V'", "if status is-interactive; set -gx PATH /tools/bin $PATH; end"},
		"tcsh": {".tcshrc", "setenv N 'V'", "setenv PATH /tools/bin:$PATH"},
		"nu":   {".config/nushell/config.nu", "$env.N = 'V'", "$env.PATH = ($env.PATH | prepend /tools/bin)"},
	} {
		t.Run(shell, func(t *testing.T) {
			text := "/usr/bin/printf 'Welcome\\nPATH=/noise\\000PATH=/noise\\000'\n"
			for _, v := range variables {
				text += strings.NewReplacer("N", v[0], "V", v[1]).Replace(c.assign) + "\n"
			}
			login(t, shell, map[string]string{".bash_profile": ". ~/.bashrc", c.file: text + c.rest + "\n"})
			testkit.Must(t, Adopt(time.Minute, "MY_REVIEWER"))
			for i, v := range variables {
				if got := os.Getenv(v[0]); (got == v[1]) != (i < 3) {
					t.Errorf("%s is %q", v[0], got)
				}
			}
			if path := os.Getenv("PATH"); !strings.HasPrefix(path, "/tools/bin:") || !strings.Contains(path, "/desktop/bin") {
				t.Errorf("PATH is %s", path)
			}
		})
	}
}

func TestFilesThatMisbehaveStillGiveTheProfile(t *testing.T) {
	for name, c := range map[string]struct {
		text     string
		patience time.Duration
	}{
		"hangs":            {"sleep 600", 5 * time.Second},
		"starts a program": {"exec true", time.Minute},
		"never stops":      {"exec yes", time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			login(t, "bash", map[string]string{".bash_profile": "export ACME_API_KEY=fake\ncase $- in *i*) " + c.text + ";; esac\n"})
			testkit.Must(t, Adopt(c.patience))
			if got := os.Getenv("ACME_API_KEY"); got != "fake" {
				t.Errorf("the key is %q", got)
			}
		})
	}
}

func TestAShellThatNeverAnswersChangesNothing(t *testing.T) {
	login(t, "bash", map[string]string{".bash_profile": "export ACME_API_KEY=fake; echo $ACME_API_KEY; sleep 600\n"})
	if err := Adopt(100 * time.Millisecond); err == nil || strings.Contains(err.Error(), "fake") || os.Getenv("ACME_API_KEY") != "" {
		t.Errorf("the error is %v", err)
	}
}
