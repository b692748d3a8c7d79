package contain_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"chaperone/app/contain"
	"chaperone/app/contain/containtest"
	"chaperone/app/testing/testkit"
	"chaperone/engine/effect"
)

// The shell without the prefix is the oracle.
func TestACommandBehavesAsWithoutContainment(t *testing.T) {
	w := newWorld(t, effect.Tight)
	w.must(`printf 'echo plain $1' > plain; chmod +x plain`)
	for _, line := range []string{
		`@ sh -c 'echo out; echo err >&2; exit 3' 2>/dev/null`,
		`@ sh -c 'exit 125'`,
		`cd config && A='1 2' @ sh -c 'pwd; echo "$A"; umask; ulimit -n' | tail -4`,
		`@ printf '<%s>' '' 'a b' --help $'\xff\n' '*'`,
		`printf 'a\nb\n' | @ sort -r`,
		"@ cat <<E\nhere\nE",
		`@ cat <(echo one) /dev/fd/3 3< main.txt`,
		`printf 'a\nb\n' > two; { @ sh -c 'read x'; cat; } < two`,
		`@ ls /proc/self/fd`,
		`@ env | grep -v '^_=\|^npm_config_' | sort`,
		`@ grep -E 'Sig(Blk|Ign)' /proc/self/status; trap '' HUP; @ grep SigIgn /proc/self/status`,
		`@ yes | head -1; echo ${PIPESTATUS[0]}`,
		`@ no-such-program 2>/dev/null; echo $?; @ ./none 2>/dev/null; echo $?; @ ./main.txt 2>/dev/null; echo $?`,
		`@ ./plain x`,
		`exec @ sh -c 'kill -ABRT $$'`,
		`@ sh -c 'ln config/app.yml linked && rm linked && mkdir -p a/b && mv a config/ && rm -r config/a'`,
		`@ git status --short 2>&1 | grep -c zed`,
	} {
		want, wantCode := w.run("ulimit -c 0; " + strings.ReplaceAll(line, "@ ", ""))
		if got, code := w.run("ulimit -c 0; " + line); got != want || code != wantCode {
			t.Errorf("%s\ngave %d %q\nwant %d %q", line, code, got, wantCode, want)
		}
	}
}

func TestSignalsReachTheCommand(t *testing.T) {
	for name, toGroup := range map[string]int{"the wrapper": 1, "its group": -1} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, effect.Loose)
			cmd := w.command(`exec @ sh -c 'trap "echo cleaned; exit 7" INT; touch $TMPDIR/ready; while :; do sleep 0.05; done'`)
			var output strings.Builder
			cmd.Stdout = &output
			testkit.Must(t, cmd.Start())
			w.awaitReady()
			testkit.Must(t, syscall.Kill(toGroup*cmd.Process.Pid, syscall.SIGINT))
			_ = cmd.Wait()
			if output.String() != "cleaned\n" || cmd.ProcessState.ExitCode() != 7 {
				t.Errorf("%v: %q", cmd.ProcessState, output.String())
			}
		})
	}
}

func TestTheTerminalStaysATerminal(t *testing.T) {
	w := newWorld(t, effect.Tight)
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	testkit.Must(t, err)
	defer master.Close()
	testkit.Must(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	testkit.Must(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	testkit.Must(t, err)
	cmd := w.command(`exec @ sh -c 'test -t 0 -a -t 1 -a -t 2 && read x < /dev/tty && echo "got $x" && touch $TMPDIR/ready && exec sleep 600'`)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = terminal, terminal, terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	testkit.Must(t, cmd.Start())
	_ = terminal.Close()
	_, _ = master.WriteString("typed\n")
	w.awaitReady()
	seen := make([]byte, len("typed\r\ngot typed"))
	_, _ = io.ReadFull(master, seen)
	_, _ = master.WriteString("\x03")
	_ = cmd.Wait()
	if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGINT || !strings.HasSuffix(string(seen), "got typed") {
		t.Errorf("%v: %q", cmd.ProcessState, seen)
	}
}

func TestWithoutContainmentNothingRuns(t *testing.T) {
	w := newWorld(t, effect.Loose)
	before := w.files()
	for _, line := range []string{
		`cd ~/checkout/ && mkdir gone && cd gone && rmdir ../gone && @ touch ~/shop/ran`,
		`for f in ~/data/contain/loose-*; do echo '{' > $f; done; @ touch ran`,
		`sed -i 's|"sandbox":"[^"]*"|"sandbox":"/bin/false"|' ~/data/contain/loose-*; @ touch ran`,
		`rm -r ~/data; @ touch ran`,
	} {
		output, code := w.run(line)
		if _, likely := contain.Explain(effect.Loose, output, code); code != 125 || !likely {
			t.Errorf("%s: exit code %d: %s", line, code, output)
		}
		w.wantFiles(before, line)
	}
}

// Ubuntu 24.04 has bubblewrap 0.9.
func TestBubblewrapWithoutOverlays(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("GOCACHE", "")
	t.Setenv("CARGO_HOME", "")
	w := newWorld(t, effect.Tight)
	w.save(w.home+"/.cache/go-build/old", "old")
	w.save(w.home+"/.cargo/registry/old", "old")
	w.save(w.home+"/old", "#!/bin/sh\ncase \"$*\" in *--overlay-src*) echo 'bwrap: Unknown option --overlay-src' >&2; exit 1;; esac\nexec /usr/bin/bwrap \"$@\"\n")
	output := w.must(`chmod +x ~/old; sed -i "s|\"sandbox\":\"[^\"]*\"|\"sandbox\":\"$HOME/old\"|" ~/data/contain/tight-*
		@ sh -c 'cd; echo new > .cache/go-build/new; ls .cache/go-build .cargo/registry'; ls ~/.cache/go-build`)
	if output != ".cache/go-build:\nnew\n\n.cargo/registry:\nold\nold\n" {
		t.Error(output)
	}
}

func TestSelfTestFindsWhatDoesNotContain(t *testing.T) {
	program := containtest.Program(t)
	dir := containtest.Dir(t)
	containtest.Wrapper(t, dir)
	testkit.Save(t, dir+"/chaperone", "#!/bin/sh\nshift 3\nexec "+program+" \"$@\"\n")
	testkit.Must(t, os.Chmod(dir+"/chaperone", 0o755))
	if status := contain.New(dir, dir+"/chaperone").Status(); status.Plain.Works || status.InZed.Works || !strings.Contains(status.Plain.Cause, "secret could be read") {
		t.Errorf("a wrapper that only runs the command: %+v", status)
	}
	if status := contain.New(dir, "").Status(); status.Plain.Works || status.Plain.Cause == "" {
		t.Errorf("no program: %+v", status)
	}
	// Zed's sandbox has a /tmp of its own.
	hidden, err := os.MkdirTemp("/tmp", "contain")
	testkit.Must(t, err)
	defer os.RemoveAll(hidden)
	if status := contain.New(hidden, program).Status(); !status.Plain.Works || status.InZed.Works {
		t.Errorf("terms in /tmp: %+v", status)
	}
}
