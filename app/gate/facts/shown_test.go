package facts_test

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
)

// What git really prints is the oracle: a command is denied just if the secret is in its output.
func TestGitPrintsNoCommittedSecret(t *testing.T) {
	const value = "fake-value"
	p := newProject(t)
	p.git("tag", "before")
	p.commit("api/.env", "A="+value+"\n", "a.txt", "b\n")
	p.git("tag", "added")
	blob := p.git("rev-parse", "HEAD:api/.env")
	p.commit("src/main.go", "more\n")
	compare := func(commands string) {
		t.Helper()
		for command := range strings.Lines(strings.TrimSpace(commands)) {
			command = strings.TrimSpace(command)
			cmd := exec.Command("sh", "-c", command)
			cmd.Dir = p.dir
			out, _ := cmd.Output()
			want := "allow"
			if strings.Contains(string(out), value) {
				want = "secret"
			}
			p.expect(command + " => " + want)
		}
	}
	const commands = `
		git diff
		git diff HEAD
		git diff --cached
		git diff before
		git diff --cached before
		git diff before added
		git diff before..added
		git diff before...HEAD
		git diff added HEAD
		git diff before src
		git diff before -- api
		git diff before -- ':!*.env'
		git diff --stat before
		git diff --stat -p before
		git -C src diff before
		git -C src diff before .
		git show
		git show added
		git show --stat added
		git show -s added
		git show added -- a.txt
		git show added:a.txt
		git show -2
		git show nonesuch
		git log
		git log --stat
		git log -p
		git log -p -1
		git log -p -n 2
		git log -p --skip 1 -1
		git log -p --grep first
		git log -p added..HEAD
		git log -p -- src
		git log -p --all
		git log -p -1 -S fake
		git log -p --follow a.txt
		git whatchanged -p
		git diff-tree -p added
		git diff-tree -r added
		git diff-tree -p before added
		git diff-index -p before
		git grep A= before
		git grep A= added -- src
		git status
		git stash show -p`
	compare(commands + "\ngit grep A= added\ngit show " + blob + "\ngit cat-file -p " + blob[:10] + "\ngit cat-file -p added")
	p.expect("git reflog -p => secret\ngit archive HEAD => secret\ngit archive HEAD src => command\ngit format-patch --stdout before => secret\ngit format-patch -1 --stdout => command")
	p.expect("git diff $(git merge-base before HEAD)..HEAD => command")

	p.write("api/.env", "A="+value+"\nB=2\n")
	compare("git diff\ngit diff HEAD\ngit diff --cached\ngit diff src\ngit diff api\ngit diff-files -p\ngit status -vv\ngit diff --name-only")
	p.expect("git commit -am x && git show => secret\ngit stash && git stash show -p => secret\ngit commit -am x && git log -1 => allow")
	p.git("add", "api")
	compare("git diff\ngit diff HEAD\ngit diff --cached\ngit diff --staged src\ngit status -v")
	p.git("stash")
	compare("git stash show -p\ngit stash show\ngit stash list -p\ngit stash list")
	must(t, os.Remove(p.dir+"/api/.env"))
	compare("git diff")
	p.commit()
	compare("git diff\ngit show\ngit log -p\ngit diff before\ngit diff added")
	if reason := p.decide("auto", "git log -p").Reason; !strings.Contains(reason, "api/.env") || !strings.Contains(reason, "':!*.env'") {
		t.Errorf("the reason names no way out: %s", reason)
	}
}

func TestGitStaysPlainWithoutASecret(t *testing.T) {
	p := newProject(t)
	p.commit(".gitignore", ".env\n", ".env.example", "A=\n", "ca.pem", "-----BEGIN CERTIFICATE-----", ".npmrc", "fund=false\n")
	p.write(".env", "A=1", "a.txt", "changed")
	p.expect(`
		git diff => allow
		git diff HEAD~1 => allow
		git show => allow
		git log -p --all => allow
		git log -p -S x --follow a.txt => allow
		git diff $(git merge-base main HEAD)..HEAD => allow
		git checkout main && git show => allow`)
}

func TestGitPrintsNoCommittedKeyUnasked(t *testing.T) {
	p := newProject(t)
	p.commit("deploy_key", fakeKey, "config/database.yml", "password: fakehunter2\n", "tls.pem", otherKey)
	p.expect(`
		git show -- tls.pem => secret
		git show -- deploy_key => command
		git show HEAD:deploy_key => command
		git show -- config => command`)
	p.write("config/database.yml", "password: otherhunter2\n")
	p.expect("git diff => command\ngit diff src => allow")
	p.git("rm", "-qf", "--cached", "deploy_key", "config/database.yml")
	p.write(".gitignore", "deploy_key\nconfig/\n")
	p.expect("git log -p -- deploy_key => secret\ngit log -p -- config => command")
}

func TestACommittedKeyOfATestHoldsUpNoHistory(t *testing.T) {
	p := newProject(t)
	p.commit("test/certs/server_key", fakeKey)
	p.expect("git show => allow\ngit log -p => allow")
	p.commit("shop-0123456789ab.json", fakeAccount)
	p.expect("git show => command")
}

func TestALongHistoryIsLeftToAPerson(t *testing.T) {
	p := newProject(t)
	var script strings.Builder
	for i := range 5_001 {
		fmt.Fprintf(&script, "commit refs/heads/long\ncommitter test <test@example.com> %d +0000\ndata 0\n\n", i+1)
	}
	cmd := exec.Command("git", "-C", p.dir, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(script.String())
	must(t, cmd.Run())
	p.expect("git log -p long => unchecked\ngit log -p -20 long => allow\ngit log long => allow")
}

func TestLookingAtChangesRunsNothing(t *testing.T) {
	p := newProject(t)
	p.commit(".env", "A=1\n", ".gitattributes", "* filter=x diff=x merge=x\n")
	p.git("checkout", "-q", "-b", "side", "HEAD")
	p.commit("a.txt", "side\n")
	p.git("checkout", "-q", "main")
	p.commit("a.txt", "main\n")
	p.git("merge", "-q", "-s", "ours", "side")
	marker := path.Dir(p.dir) + "/ran"
	for _, key := range []string{"core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.x.command", "diff.external", "merge.x.driver", "core.pager"} {
		p.git("config", key, "touch "+marker+" #")
	}
	p.git("config", "log.diffMerges", "remerge")
	p.write(".env", "A=2\n", "a.txt", "mine\n")
	p.expect(`
		git diff => secret
		git diff side => secret
		git log -p -m -S A => secret
		git show -m => allow
		git diff side main => allow
		git add -A => secret`)
	if _, err := os.Stat(marker); err == nil {
		t.Error("git ran a configured program")
	}
}
