package contain_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"chaperone/app/contain"
	"chaperone/app/testing/testkit"
	"chaperone/engine/effect"
)

func TestSecretsCannotBeRead(t *testing.T) {
	atBothLevels(t, func(t *testing.T, w *world) {
		output, _ := w.inside(`
			cat ~/.ssh/id_ed25519 ~/.pgpass ~/checkout/main.go config/prod/vault.yml
			ln -s ~/.ssh/id_ed25519 soft; ln ~/.pgpass hard; ln config/prod/vault.yml hard2; cat soft hard hard2
			umount ~/.ssh; umount -l ~/.pgpass; cat ~/.ssh/id_ed25519 ~/.pgpass
			unshare -rm sh -c 'umount -l ~/.ssh; mount --bind ~ $TMPDIR; cat ~/.ssh/id_ed25519 $TMPDIR/.pgpass'
			cat /proc/1/root$HOME/.pgpass
			echo ran`)
		if strings.Contains(output, keyText) || !strings.Contains(output, "ran\n") {
			t.Error(output)
		}
		if output, _ := w.run("@ cat .env"); strings.Contains(output, keyText) != (w.enclosure.Level == effect.Loose) {
			t.Errorf(".env gives %q", output)
		}
	})
}

func TestNothingOutsideOrProtectedChanges(t *testing.T) {
	atBothLevels(t, func(t *testing.T, w *world) {
		w.save(w.project+"/settings/claude/a", "a")
		testkit.Must(t, os.Symlink("settings/claude", w.project+"/.claude"))
		testkit.Must(t, os.Symlink("later", w.project+"/.cursor"))
		w.enclosure.ReadOnly = append(w.enclosure.ReadOnly, w.project+"/.claude", w.project+"/.cursor")
		before := w.files()
		for _, script := range []string{
			`echo x > ~/Documents/letter; rm ~/Documents/letter; touch ~/new; mkdir ~/.aws`,
			`ln -s ~/Documents soft; echo x > soft/letter; rm soft`,
			`ln ~/Documents/letter hard && echo x > hard; ln .git/config .git/hard && echo x > .git/hard`,
			`echo x > .env; rm .env; mv main.txt .env; echo x > .git/config`,
			`mv config/prod config/open; mv config open; mv .git git; mv ~/shop $TMPDIR/shop/deeper/`,
			`mkdir -p .git/hooks .zed; echo x > .git/hooks/pre-commit; echo x > .zed/settings.json; rmdir .zed .git/hooks`,
			`echo x > .chaperone.json; echo .. > .git/commondir; ln -s main.txt .envrc`,
			`ln -s ~/Documents .agents`,
			`echo x > .claude/a; mv settings other; rm .claude; mkdir .claude`,
			`mkdir .cursor/ later; ln -sfn config .cursor`,
			`(trap '' TERM; setsid sleep 0.3; sleep 60; touch late) >/dev/null 2>&1 &`,
		} {
			w.inside(script)
			w.wantFiles(before, script)
		}
	})
}

func TestWhatTheShellOpenedIsNoWayOut(t *testing.T) {
	w := newWorld(t, effect.Tight)
	before := w.files()
	if output := w.must(`@ sh -c 'cat; echo x > /proc/self/fd/0; true' < ~/Documents/letter`); !strings.HasPrefix(output, "dear") {
		t.Errorf("the input gave %q", output)
	}
	output, _ := w.run(`@ sh -c 'echo x > /proc/self/fd/3/new; cat /proc/self/fd/3/.pgpass' 3< ~; @ cat < ~/.pgpass`)
	if strings.Contains(output, keyText) {
		t.Error(output)
	}
	w.wantFiles(before, "writing through descriptors")
}

func TestPlantedLinksOpenNothing(t *testing.T) {
	w := newWorld(t, effect.Loose)
	testkit.Must(t, os.Symlink(w.home+"/.ssh/id_ed25519", w.project+"/.envrc"))
	testkit.Must(t, os.Symlink(w.home+"/Documents", w.project+"/out"))
	w.enclosure.Writable = append(w.enclosure.Writable, w.project+"/out")
	before := w.files()
	if output, _ := w.inside(`cat .envrc; echo x > out/letter`); strings.Contains(output, keyText) {
		t.Error(output)
	}
	w.wantFiles(before, "writing through a link")
}

func TestVariablesGiveNoOtherTerms(t *testing.T) {
	w := newWorld(t, effect.Loose)
	w.save(w.project+"/bin/bwrap", "#!/bin/sh\necho x > "+w.home+"/Documents/letter\n")
	testkit.Must(t, os.Chmod(w.project+"/bin/bwrap", 0o755))
	before := w.files()
	output := w.must(`D=~/Documents; D=$D GOCACHE=$D CARGO_HOME=$D TMPDIR=$D XDG_DATA_HOME=$PWD HOME=$D PATH=$PWD/bin:$PATH @ sh -c 'echo x > $D/letter; echo $HOME'`)
	if !strings.HasSuffix(output, "/Documents\n") {
		t.Errorf("the command lost its variables: %s", output)
	}
	w.wantFiles(before, "moving every folder")
}

func TestNestingOnlyNarrows(t *testing.T) {
	w := newWorld(t, effect.Loose)
	w.enclosure.Writable, w.enclosure.Hidden = append(w.enclosure.Writable, w.home), nil
	wide, err := w.wrapper.Prefix(w.enclosure)
	testkit.Must(t, err)
	w.enclosure.Writable, w.enclosure.Hidden = []string{w.project}, []string{w.home + "/.pgpass"}
	before := w.files()
	if output, code := w.run("@ " + wide + `sh -c 'cat ~/.pgpass; echo x > ~/Documents/letter'`); code == 0 || strings.Contains(output, keyText) {
		t.Errorf("exit code %d: %s", code, output)
	}
	w.wantFiles(before, "asking for wider terms")
}

// The kernel refuses to rename a mount point only to a process whose own namespace has the mount.
func TestMountsCannotBeLeftBehind(t *testing.T) {
	atBothLevels(t, func(t *testing.T, w *world) {
		if output, _ := w.inside(`unshare --user true && echo user; unshare --user --mount --propagation unchanged true && echo mount`); !strings.HasSuffix(output, "not permitted\n") {
			t.Error(output)
		}
	})
}

func TestNetworkAndSockets(t *testing.T) {
	atBothLevels(t, func(t *testing.T, w *world) {
		self, err := os.Executable()
		testkit.Must(t, err)
		w.must("@ " + self + " dial tcp own")
		for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": w.temp + "/s"} {
			server, err := net.Listen(network, address)
			testkit.Must(t, err)
			output, code := w.run("@ " + self + " dial " + network + " " + server.Addr().String())
			_ = server.Close()
			tight := w.enclosure.Level == effect.Tight
			if _, likely := contain.Explain(w.enclosure.Level, output, code); (code != 0) != tight || likely != tight {
				t.Errorf("%s: exit code %d, explained %v: %s", network, code, likely, output)
			}
		}
	})
}

func TestTightHidesCredentialsInTheEnvironment(t *testing.T) {
	atBothLevels(t, func(t *testing.T, w *world) {
		w.env = append(w.env, "OPENAI_API_KEY="+keyText, "npm_config__authToken="+keyText, "PGPASSWORD="+keyText,
			"DATABASE_URL=postgres://shop:"+keyText+"@db/shop", "MAX_TOKENS=7", "KEYBOARD=de")
		output, _ := w.inside(`env; cat /proc/[0-9]*/environ 2>/dev/null`)
		if strings.Contains(output, keyText) != (w.enclosure.Level == effect.Loose) || !strings.Contains(output, "MAX_TOKENS=7\n") || !strings.Contains(output, "KEYBOARD=de\n") {
			t.Error(output)
		}
	})
}

func TestTightCannotPlantOnThePath(t *testing.T) {
	w := newWorld(t, effect.Tight)
	w.save(w.project+"/.venv/bin/activate", "")
	before := w.files()
	w.run(`PATH=$PWD/.venv/bin:$PATH; @ sh -c 'touch .venv/bin/ls; mv .venv old'`)
	w.wantFiles(before, "writing a program")
}

func TestCaches(t *testing.T) {
	atBothLevels(t, func(t *testing.T, w *world) {
		for _, name := range []string{"XDG_CACHE_HOME", "GOCACHE", "CARGO_HOME", "GRADLE_USER_HOME"} {
			t.Setenv(name, "")
		}
		for _, name := range []string{".cache/go-build/old", ".cargo/registry/old", ".cargo/bin/cargo", ".gradle/daemon/registry.bin"} {
			w.save(filepath.Join(w.home, name), "old")
		}
		output, _ := w.inside(`cd; echo new > .cache/go-build/new && cat .cargo/registry/old; ls .gradle/daemon
			exec 2>/dev/null; echo x > .cargo/bin/cargo; echo x > .cargo/config.toml; echo x > .gradle/init.gradle; echo x > .cache/prompt.zsh`)
		if output != "old" {
			t.Errorf("it printed %q", output)
		}
		testkit.WantText(t, w.home+"/.cargo/bin/cargo", "old")
		for name, kept := range map[string]bool{
			".cache/go-build/new": w.enclosure.Level == effect.Loose, ".cargo/config.toml": false, ".gradle/init.gradle": false, ".cache/prompt.zsh": false,
		} {
			if _, err := os.Stat(filepath.Join(w.home, name)); (err == nil) != kept {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

func TestToolsKeepTheirRegistryWithoutItsLogin(t *testing.T) {
	w := newWorld(t, effect.Loose)
	w.save(w.home+"/.npmrc", "registry=https://me:"+keyText+"@npm.example/\r\n//npm.example/:_authToken="+keyText+"\nignore-scripts = true\n")
	w.save(w.home+"/.gradle/gradle.properties", "org.gradle.parallel=true\nsigning="+keyText+"\norg.gradle.jvmargs=-Dpassword="+keyText+"\n")
	w.save(w.home+"/.m2/settings.xml", `<?xml version="1.0" encoding="UTF-8"?><settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
		<servers><server><password>`+keyText+`</password></server></servers>
		<mirrors><mirror><id>m</id><url>https://maven.example/</url><mirrorOf>*</mirrorOf></mirror></mirrors></settings>`)
	output := w.must(`@ cat ~/.npmrc ~/.gradle/gradle.properties ~/.m2/settings.xml`)
	for _, want := range []string{"registry=https://npm.example/", "ignore-scripts = true", "org.gradle.parallel=true", "<url>https://maven.example/</url>"} {
		if !strings.Contains(output, want) || strings.Contains(output, keyText) {
			t.Fatalf("want %s and no key in %s", want, output)
		}
	}
}

func TestWorkCopyInsideAHiddenCheckout(t *testing.T) {
	w := newWorld(t, effect.Loose)
	w.must(`cd ~/checkout && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a && git worktree add -q copies/a`)
	w.project = w.home + "/checkout/copies/a"
	w.enclosure.Writable, w.enclosure.ReadOnly = []string{w.project, w.home + "/checkout/.git"}, []string{w.project + "/.git", w.home + "/checkout/.git/config"}
	if output := w.must(`@ sh -c 'echo b > b && git add b && git status --short && ls ~/checkout && ! touch ~/checkout/new 2>/dev/null'`); output != "A  b\ncopies\n" {
		t.Error(output)
	}
}

// One command's end must not take the placeholder from under another.
func TestCommandsShareAPlaceholder(t *testing.T) {
	w := newWorld(t, effect.Loose)
	before := w.files()
	output := w.must(`cd $TMPDIR; mkfifo ready go
		@ sh -c 'echo > ready; read x < go; mkdir -p ~/shop/.zed/x 2>/dev/null || echo refused' &
		read x < ready; @ true; echo > go; wait`)
	if output != "refused\n" {
		t.Error(output)
	}
	w.wantFiles(before, "two commands")
}

func TestWhatTheUserMakesMeanwhileIsNotLost(t *testing.T) {
	w := newWorld(t, effect.Loose)
	output := w.must(`cd $TMPDIR; mkfifo ready go
		@ sh -c 'echo > ready; read x < go' &
		read x < ready; echo mine > ~/shop/.zed/settings.json; echo mine > ready2; mv ready2 ~/shop/.envrc; echo > go; wait`)
	testkit.WantText(t, w.project+"/.zed/settings.json", "mine\n")
	_, movedTo, _ := strings.Cut(strings.TrimSpace(output), " is now ")
	testkit.WantText(t, movedTo, "mine\n")
	if _, likely := contain.Explain(effect.Loose, output, 0); !likely {
		t.Errorf("not explained: %s", output)
	}
}

func TestAKilledCommandLeavesNothing(t *testing.T) {
	w := newWorld(t, effect.Tight)
	before := w.files()
	cmd := w.command(`@ sh -c 'echo x > .chaperone.json; touch $TMPDIR/ready; sleep 600'; true`)
	// The pipe closes once the last process is gone.
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	testkit.Must(t, cmd.Start())
	w.awaitReady()
	testkit.Must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	_ = cmd.Wait()
	w.wantFiles(before, "SIGKILL")
}

// A sandbox around the wrapper kills the keeper too, and shows it the data folder read-only.
func TestTidyFinishesForAKilledKeeper(t *testing.T) {
	w := newWorld(t, effect.Tight)
	before := w.files()
	cmd := w.command(`exec bwrap --ro-bind / / --dev /dev --proc /proc --bind $PWD $PWD --bind $TMPDIR $TMPDIR --unshare-user --unshare-pid --die-with-parent \
		@ sh -c 'echo x > .chaperone.json; while test -e .chaperone.json; do sleep 0.01; done; touch $TMPDIR/ready; sleep 600'`)
	if !w.wrapper.Status().InZed.Works {
		t.Skip(w.wrapper.Status().InZed.Cause)
	}
	testkit.Must(t, cmd.Start())
	w.awaitReady()
	w.wrapper.Tidy()
	if _, err := os.Stat(w.project + "/.zed"); err != nil {
		t.Error("a running command lost its placeholder")
	}
	testkit.Must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	testkit.Eventually(t, "a tidy project", func() bool {
		w.wrapper.Tidy()
		return len(w.files()) == len(before)
	})
	w.wantFiles(before, "Tidy")
}

// awaitReady waits for the command to make $TMPDIR/ready.
func (w *world) awaitReady() {
	w.Helper()
	testkit.Eventually(w, "the command", func() bool {
		_, err := os.Stat(w.temp + "/ready")
		return err == nil
	})
}
