package facts_test

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"
)

func TestALongFileIsReadThrough(t *testing.T) {
	const line = "2026-01-01 GET https://shop.example/cart?page=2 200\n"
	filler := strings.Repeat(line, (2<<20+50_000)/len(line))
	p := newProject(t)
	p.write("app.log", filler, "config/big.json", filler)
	p.expect("cat app.log config/big.json => allow\ngrep -r x . => allow\ngit add -A => allow")
	// The key lies at the start, before, across and after the end of the first piece and of its overlap, and at the end.
	for _, at := range []int{0, 500, 500_000, 1<<20 - 60, 1<<20 - 15, 1<<20 + 100, 1<<20 + 16<<10 - 40, len(filler)} {
		p.write("app.log", filler[:at]+"\n"+fakeKey+filler[at:])
		p.expect("tail app.log => secret")
	}
	p.expect("rg x => secret\ngit add -A => secret")
	p.write("app.log", filler[:len(filler)/2]+"\ndb_password=fakehunter2\n"+filler[len(filler)/2:])
	p.expect("cat app.log => command")
	p.write("app.log", "\xff\xfe"+strings.Join(strings.Split(filler[:700_000]+fakeKey+filler[:300_000], ""), "\x00")+"\x00")
	p.expect("cat app.log => secret")

	// The rest is a hole, which takes no room.
	p.write("app.log", filler[:1000], "disk.img", "")
	must(t, os.Truncate(p.dir+"/app.log", 5<<30))
	must(t, os.Truncate(p.dir+"/disk.img", 5<<30))
	p.expect("cat app.log => unchecked\nhead disk.img => allow")
}

func TestAKeyPastedIntoATrackedFile(t *testing.T) {
	for _, name := range []string{"a.txt", "src/main.go", "docs/setup.md"} {
		p := newProject(t)
		const calls = "git diff => X\ngit diff HEAD => X\ngit add -A => X\ngit add -u => X\ngit commit -am x => X\nrg x => X\ngit grep x => X\ngrep -r x . => X\n" + `grep {"regex": "x"} => X`
		padded := strings.Repeat("#", len(fakeKey))
		p.commit(name, padded)
		p.write(name, padded+"more\n")
		settle()
		p.expect(strings.ReplaceAll(calls, "X", "allow"))
		// The size stays that of the commit, and the index is written after the change.
		p.write(name, fakeKey, "new.txt", "new")
		p.git("add", "new.txt")
		p.expect(strings.ReplaceAll(calls, "X", "secret"))
		p.expect("git diff --cached => allow\ngit diff build => allow\nrg x build => allow")
		p.write(name, "url = 'postgres://shop:fakehunter2@db/shop'\n")
		p.expect(strings.ReplaceAll(calls, "X", "command"))
	}
}

func TestGitPrintsNoCredentialUnderAnOrdinaryName(t *testing.T) {
	p := newProject(t)
	p.commit("ops/prod", fakeKey, "src/tls_test.go", "const k = `"+otherKey+"`", "app.example.yml", "password: fakehunter2\n")
	p.commit("a.txt", "b\n")
	p.expect(`
		git show => allow
		git show HEAD~1 => command
		git show HEAD:ops/prod => command
		git log -p => command
		git grep x HEAD => command
		git log -p -- src app.example.yml => allow`)
	p.write("ops/prod", "gone\n")
	p.expect("git diff => command\ngit diff src => allow")
	p.git("add", "-A")
	p.expect("git diff => allow\ngit diff --cached => command")
}

func TestManyVersionsHideNoCommittedKey(t *testing.T) {
	p := newProject(t)
	var script strings.Builder
	script.WriteString("commit refs/heads/wide\ncommitter test <test@example.com> 1 +0000\ndata 0\n")
	for i := range 5_001 {
		fmt.Fprintf(&script, "M 644 inline lib/%d.txt\ndata 2\nx\n\n", i)
	}
	fmt.Fprintf(&script, "M 644 inline ops/prod\ndata %d\n%s\n", len(fakeKey), fakeKey)
	cmd := exec.Command("git", "-C", p.dir, "fast-import", "--quiet")
	cmd.Stdin = strings.NewReader(script.String())
	must(t, cmd.Run())
	p.expect("git show wide => command\ngit show wide -- lib/1.txt => allow")
	p.write(".gitignore", "ops/\n")
	p.expect("git show wide => secret\ngit show wide -- ops => secret")
}

func TestResultsAreNoBuildOutput(t *testing.T) {
	for _, row := range []struct{ want, files string }{
		{"destroy", "out/report.txt"}, {"destroy", "out/plot.png out/run1/loss.json"}, {"destroy", "bin/deploy.sh"},
		{"destroy", "out/app.js out/results.json"}, {"destroy", "dist/app.js dist/a/b/survey.csv"}, {"destroy", "target/model.pt"},
		{"destroy", "build/CMakeCache.txt build/runs/timing.csv"}, {"destroy", ".cache/labels.sqlite"}, {"destroy", "build/app.o build/prices.csv"},
		{"allow", "out/index.html out/assets/app.js out/logo.png out/robots.txt"}, {"allow", "dist/shop-1.0.tar.gz"},
		{"allow", "build/CMakeCache.txt build/_deps/x/test/data.csv"}, {"allow", "target/CACHEDIR.TAG target/debug/shop"},
		{"allow", ".venv/pyvenv.cfg .venv/lib/python3/site-packages/x/iris.csv"}, {"allow", "coverage/lcov.info"},
	} {
		p := newProject(t)
		p.git("rm", "-rq", "build")
		p.commit(".gitignore", "out/\nbin/\ndist/\ntarget/\nbuild/\n.cache/\n.venv/\ncoverage/\n", "data/prices.csv", "1,2\n")
		for file := range strings.FieldsSeq(row.files) {
			p.write(file, "made")
		}
		top, _, _ := strings.Cut(row.files, "/")
		t.Run(row.files, func(t *testing.T) {
			p.tb = t
			p.expect("rm -rf " + top + " => " + row.want)
		})
	}
	p := newProject(t)
	p.commit(".gitignore", "out/\nbin/\n", "data/prices.csv", "1,2\n")
	p.write("out/app.js", "x", "out/prices.csv", "1,2\n", "bin/shop", "\x7fELF")
	must(t, os.Chmod(p.dir+"/bin/shop", 0o755))
	p.expect("rm -rf out bin => allow")
	p.write("out/run/scores.csv", "1", "out/run/login.txt", fakeKey)
	p.expect("rm out/app.js => allow\nrm out/run/scores.csv => destroy\necho > out/run/scores.csv => destroy\ngrep -r x . => secret")
}

func TestANewEnvFileFromItsExample(t *testing.T) {
	p := newProject(t)
	p.commit(".env.example", "A=\n", "api/env.sample", "A=\n")
	p.write(".env", "A=1", "keys.example", fakeKey)
	must(t, os.Symlink("gone", p.dir+"/.env.link"))
	p.config.Secrets = []string{".env.production"}
	p.expect(`
		cp .env.example .env.local => allow
		cd api && cp env.sample .env => allow
		copy_path {"source_path": "shop/.env.example", "destination_path": "shop/.env.local"} => allow
		cp .env.example .env => secret
		cp .env .env.local => secret
		cp a.txt .env.local => secret
		cp keys.example .env.local => secret
		cp .env.example .env.link => secret
		cp .env.example .env.production => secret
		cp .env.example ~/.env => secret
		cp .env.example id_rsa => secret
		cp .env.example .env.local && cat .env.local => secret
		cp .env.example .env.local && echo B=1 >> .env.local => secret`)
}

func TestNotEveryKeyFileIsAKey(t *testing.T) {
	keynote := "PK\x03\x04\x14\x00\x00\x00"
	for content, want := range map[string]string{
		keynote: "allow", keynote + strings.Repeat("\x00", 2<<20): "allow", "*KEYWORD\n*NODE\n": "allow",
		"-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n" + strings.Repeat("Fake", 16): "allow",
		strings.Repeat("The answer to this question is b.\n", 20):               "allow",
		fakeKey: "secret", "-----BEGIN PUBLIC KEY-----\nx\n" + fakeKey: "secret", strings.Repeat("0f", 16): "secret", "0\x82\x04\xa4\x02\x01\x00": "secret",
		"fakehunter": "secret", strings.Repeat("fake ", 24): "secret", "-----BEGIN OpenVPN Static key V1-----\n": "secret",
		strings.Repeat("# Keep this file to yourself.\n", 20) + strings.Repeat("0f", 16): "secret",
	} {
		p := newProject(t)
		p.write("Pitch.key", content)
		p.expect("cp Pitch.key b.zip => " + want + "\ngit add -A => " + want)
		p.commit()
		p.expect("cat Pitch.key => " + want + "\ngit show => " + want)
	}
	p := newProject(t)
	p.write("Old.key/index.apxl", "<slides/>")
	p.expect("grep -r x Old.key => allow\nopenssl genrsa > server.key => secret")
}

func TestAFileThatIsMarkedNotSecret(t *testing.T) {
	p := newProject(t)
	top := path.Dir(p.dir)
	p.commit(".env.test", "DB_PASSWORD=fakehunter2\n", "api/.env.test", "A=1")
	p.git("worktree", "add", "-q", top+"/fix")
	p.write("ops/demo", fakeKey, ".env", "A=1")
	write(t, top, "home/.aws/credentials", "x", "home/.netrc", "x", "home/.ssh/id_rsa", "x")
	must(t, os.Symlink(".env", p.dir+"/.env.ci"))
	must(t, os.Symlink("home/.ssh", top+"/keys"))
	p.expect("cat .env.test => secret\ncat ops/demo => secret")
	p.config.NotSecrets = []string{
		p.dir + "/.env.test", p.dir + "/ops/demo", p.dir + "/.env.ci", p.dir + "/api", ".env", p.dir + "/.e*",
		"~/.aws/credentials", "~/.netrc", top + "/keys/id_rsa",
	}
	p.expect(`
		cat .env.test ops/demo => allow
		echo B=2 >> .env.test => allow
		rg x ops => allow
		git show -- .env.test => allow
		cat api/.env.test => secret
		cat .env => secret
		cat .env.ci => secret
		cp .env .env.test => secret
		cat ~/.aws/credentials => secret
		cat ~/.netrc => secret
		cat ../keys/id_rsa => secret`)
	p.in(top + "/fix").expect("cat .env.test => allow\ncat api/.env.test => secret")
}

func TestARevisionIsFollowedAsItMoves(t *testing.T) {
	p := newProject(t)
	p.git("branch", "side")
	p.git("symbolic-ref", "refs/heads/alias", "refs/heads/side")
	p.commit(".env", "A=1")
	p.commit("a.txt", "b\n")
	const calls = "git show side => X\ngit show alias => X\ngit show later => X\ngit diff side~1..side => X"
	settle()
	p.expect(strings.ReplaceAll(calls, "X", "allow"))
	p.git("branch", "-f", "side", "HEAD~1")
	p.git("tag", "later", "HEAD~1")
	settle()
	p.expect(strings.ReplaceAll(calls, "X", "secret"))
}
