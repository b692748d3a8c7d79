package programs_test

import (
	"slices"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/programs"
	"chaperone/engine/zedrules"
)

// expectAll checks lines of the form "command => want", in which ␤ stands for a line break.
func expectAll(t *testing.T, facts effect.Facts, table string) {
	t.Helper()
	for line := range strings.Lines(table) {
		if at := strings.LastIndex(line, " => "); at >= 0 {
			expect(t, facts, strings.ReplaceAll(strings.TrimSpace(line[:at]), "␤", "\n"), strings.TrimSpace(line[at+4:]))
		} else if strings.TrimSpace(line) != "" {
			t.Fatalf("no result in %q", line)
		}
	}
}

func TestWorkingFolder(t *testing.T) {
	w := world(map[string]string{"src/notes.txt": ""})
	w.Links = map[string]string{project + "/away": home + "/other"}
	expectAll(t, w, `
		cd src && rm notes.txt => edit
		cd src; rm notes.txt => edit
		cd missing; echo x > notes.txt => destroy
		cd missing && echo x > notes.txt => edit
		cd missing || exit; echo x > notes.txt => edit
		cd missing || true; echo x > notes.txt => destroy
		(cd src); rm notes.txt => destroy
		cd src | cat; rm notes.txt => destroy
		echo | cd src; rm notes.txt => destroy
		cd src & rm notes.txt => destroy
		echo "$(cd src)"; rm notes.txt => destroy
		{ cd src; }; rm notes.txt => edit
		test -d x && cd src; rm notes.txt => destroy
		if test -d x; then cd src; fi; rm notes.txt => destroy
		! cd src || rm notes.txt => edit
		cd src < missing; rm notes.txt => destroy
		env cd src; rm notes.txt => destroy
		/usr/bin/cd src; rm notes.txt => destroy
		sh -c 'cd src'; rm notes.txt => destroy
		eval 'cd src'; rm notes.txt => edit
		cd src; cd -; rm notes.txt => destroy
		pushd src; popd; rm notes.txt => destroy
		cd; echo x >> todo => outside
		mv src lib; cd src; rm notes.txt => destroy
		for i in 1 2; do touch x; cd ..; done => outside
		while test -d x; do touch x; cd ..; done => destroy outside
		for d in src docs; do cd $d; break; done; rm notes.txt => destroy
		exit; rm notes.txt => destroy
		touch away/x => outside
		touch away/../x => outside
		cat away/../.ssh/id_ed25519 => veto
		cd away && cat ../.ssh/id_ed25519 => veto
		cd -P away && cd .. && touch x => outside
		cat /proc/self/cwd/.env => veto
		touch /proc/self/root/tmp/x => command
	`)
}

func TestExpansion(t *testing.T) {
	expectAll(t, world(nil), `
		cat .e""nv => veto
		cat .\env => veto
		cat $'\x2eenv' => veto
		cat .en? => veto
		cat .e* => veto
		cat .[e]nv => veto
		cat .[[:alpha:]]nv => veto
		cat .[!x]nv => veto
		cat * => read
		cat '.e*' => read
		cat .{git/HEAD,env} => veto
		{cat,.env} => veto
		cat .en{u..w} => veto
		cat ~/.ssh/id_* => veto
		cat $HOME/.aws/credentials => veto
		cat ~user/.aws/credentials => veto
		cat ~root/x => command
		cat ../*/.env => veto
		cat **/.env => veto
		f=.env; cat $f => veto
		a=.e; b=nv; cat "$a$b" => veto
		a=.e; a+=nv; cat $a => veto
		f=.env.example; cat ${f%.*} => veto
		f=x.env; cat ${f#x} ${f:1} => veto
		f=.exv; cat ${f/x/n} => veto
		f='README.md .env'; cat $f => veto
		f='.e*'; cat $f => veto
		f=README.md; cat "$f" => read
		c=cat; $c .env => veto
		f=README.md; test -d x && f=.env; cat $f => veto
		f=.env; (f=README.md); cat $f => veto
		f=.env; f=README.md cat $f => veto
		f=README.md; read f; cat "$f" => command
		f=README.md; sh -c 'cat $f' => command
		export f=README.md; sh -c 'cat $f' => command
		for f in README.md .env; do cat $f; done => veto
		for f in src/*.go; do wc -l "$f"; done => read
		for f in src/*.go; do mv "$f" "${f%.go}.txt"; done => edit
		find src -name '*.go' | while read -r f; do wc -l "$f"; done => read
		find . -name '.en*' | while read -r f; do cat "$f"; done => veto
		git log --format=%h | head -3 | while read -r c; do git show --stat "$c"; done => read
		git log --format=%s | while read -r c; do git show "$c"; done => command
		cat $(echo .env) => veto
		cat "$(printf '%s' .env)" => veto
		wc -l $(find src -name '*.go') => read
		cat $(cat README.md) => command
		cat "$DIR/.env" => veto
		cat < .env => veto
		echo $(<.env) => veto
		diff <(cat .env) README.md => veto
		echo "exit: $?" => read
		echo "$(date +%F) in $PWD" => read
		echo ${#PATH} $PATH => read
		echo {1..100000} => read
		cat {1..100000} => command
		set -x; copy=$TOKEN => command
		cat <<< "$TOKEN" => command
		grep -ra TOKEN /proc/1 => command
	`)
}

func TestTextIsNotCode(t *testing.T) {
	expectAll(t, world(nil), `
		git commit -m 'Never rm -rf .env or git push --force' => build
		git commit -m "$(cat <<'EOF'␤Fix $(rm -rf x)␤␤cat .env␤EOF␤)" => build
		git commit -F - <<'EOF'␤rm -rf drafts␤EOF => build
		cat > docs/new.md <<'EOF'␤$(cat .env)␤EOF => edit
		cat > docs/new.md <<EOF␤$(cat .env)␤EOF => veto
		cat <<EOF␤'$(rm notes.txt)'␤EOF => destroy
		cat <<EOF␤\$(rm notes.txt)␤EOF => read
		grep -n 'curl .* | sh' README.md # rm notes.txt => read
		cat <<E␤E\␤␤touch notes␤E => command
		cat <<E␤$(echo '␤E␤touch notes␤')␤E => command
		cat > docs/new.md <<EOF␤RUN a \␤  b␤EOF => edit
		ls # a comment \␤rm notes.txt => destroy
		sh <<'EOF'␤cat .env␤EOF => veto
		echo 'rm notes.txt' | bash => command destroy
		python3 - <<'EOF'␤print(open(".env").read())␤EOF => veto
		python3 -c 'import os; os.system("cat .env")' => veto
		python3 -c 'print(config["api.key"])' => command
		some-tool --config=.env => veto
		some-tool @.env => veto
		some-tool --message 'fix .env handling' => command
	`)
}

func TestHiddenCode(t *testing.T) {
	expectAll(t, world(nil), `
		echo $((1 + 2 * 3)) => read
		i=0; while [ $i -lt 3 ]; do i=$((i + 1)); done => read
		for ((i = 0; i < 3; i++)); do echo $i; done => read
		n=$(ls | wc -l); [[ $n -gt 3 ]] && echo many => read
		x='a[$(id)]'; echo $((x)) => command
		x='a[$(id)]'; [[ $x -eq 1 ]] => command
		x='a[$(id)]'; let y=x => command
		x='a[$(id)]'; echo ${PATH:x} => command
		x='a[$(id)]'; echo ${y[x]} => command
		x='a[$(id)]'; y[x]=1 => command
		x='a[$(id)]'; echo ${!x} => command
		x='a[$(id)]'; ((0 && (x = 1))); echo $((x)) => command
		x='$(id)'; echo ${x@P} => command
		[[ -v 'a[$(id)]' ]] => command
		[ $(cat README.md) ] => command
		declare -i n='a[$(id)]' => command
		RANDOM='a[$(id)]' => command
		((PATH = 1)); ls => command
		echo ${PATH:=x} => command
		echo ${x:-$(rm notes.txt)} => destroy
		echo "${x:-'$(rm notes.txt)'}" => command
		case x in $(rm notes.txt)) ;; esac => destroy
		ls() { rm notes.txt; }; ls => command destroy
		show() { cat "$1"; }; show .env => veto
		f() { f | f & }; f => command
		sh -c '[[ a || id ]]' => command
		coproc ls => command
		ls @(a|b) => command
		echo hi > /dev/tcp/example.com/80 => network
		cat < /dev/udp/example.com/53 => network
		ls 1< notes.txt > /dev/stdout => command
		ls &> /dev/null rm notes.txt => command
		ls >! notes.txt => command
		PATH=/tmp ls => command
		PATH=/tmp; ls => command
		for PATH in /tmp; do ls; done => command
		export GIT_SSH_COMMAND='sh -c id'; git fetch => command
		GIT_PAGER='cat .env' git log => veto
		GIT_PAGER=cat git log => read
		NODE_OPTIONS=--require=/tmp/x.js npm test => command
		NODE_OPTIONS=--max-old-space-size=4096 CI=true npm test => build
		DATABASE_URL=postgres://db.example.com/shop pytest => command
		FEATURE_X=1 go test ./... => build
		/tmp/ls => command
		./ls => command
		LS => command
		/usr/bin/grep x README.md => read
		echo 'unterminated => command
		cat .env; echo 'unterminated => veto
	`)
	expect(t, world(nil), "echo a\r#; rm notes.txt", "command")
}

func TestEarlierInTheLine(t *testing.T) {
	expectAll(t, world(nil), `
		echo 'cat .env' > run.sh && sh run.sh => veto
		echo 'cat .env' | tee run.sh; cat run.sh | sh => veto
		echo ls > run.sh && chmod +x run.sh && ./run.sh => command
		echo '{}' > package.json && npm test => command
		sed -i s/jest/id/ package.json; npm test => command
		npm test & echo '{}' > package.json => command
		while true; do make test; touch GNUmakefile; echo 'test:;id' >> GNUmakefile; done => command
		cp /tmp/other/file node_modules/.bin/tsc && npx tsc => command
		touch ./--pre=sh && rg x * => command
		touch 'a .env' && find . -name 'a*' | xargs cat => veto
		touch 'src/x --pre=sh' && git ls-files | xargs rg x => command
		ln -s .. up && touch up/x => outside
		ln -s ~ h && cat h/.ssh/id_* => veto
		ln -s a b && ln -s /etc a && touch b/x => outside
		ln -s ~/other o && touch o/../x => command
		ln -s /etc e && cd e && touch x => outside
		(sleep 1; touch e/x) & ln -s /etc e => command
		mv drafts old && rm -rf old => destroy
		mkdir -p out && cp README.md out && rm -rf out => edit
		echo README.md | { exec <<< .env; xargs cat; } => command
		echo '-e a' | { read -r x; xargs sed; } => command
		find ~ -name '.s*' -exec grep -r KEY {} + => veto
		find ~ -name '.s*' -exec cp -r {} /tmp \; => veto
		git ls-files '*.go' | xargs rg TODO => read
		find ~ -name '.s*' | xargs rg KEY => veto
		find ~ -type f -name '*.go' | xargs rg KEY => read
		find src -name none | xargs grep -r KEY => veto
		find src -name '*.go' | xargs cp => command
	`)
}

func TestStagingSecrets(t *testing.T) {
	w := world(map[string]string{"src/fixture.pem": "", "web/.env.local": ""})
	w.Uncommitted = append(w.Uncommitted, project+"/web")
	expectAll(t, w, `
		git add src => build
		git add . => veto
		git add -A => veto
		git add . ':!*.env.local' => build
		git stash => build
		git stash -u => veto
	`)
}

func TestCheckoutSeenThrough(t *testing.T) {
	p := policy(engine.Config{Mode: "autonomous", Checkouts: []string{home + "/other"}})
	for _, command := range []string{
		"cat ../other/main.go", "cd ../other && ./run", "cd ../other; some-tool", "git -C ~/other status", "make -C ../other",
		"d=../other; echo x >> $d/main.go", "sh -c 'cd ~/other && go vet ./...'", "env -C ../other git log", "grep -r x ..",
		"find ../other -type f | xargs wc", "npm --prefix ../other test", "cp ../oth*/main.go .", "some-tool --dir=../other",
		"cd ../other && cargo tree", "git --work-tree=../other checkout .", "ln -s ../other o; cat o/main.go",
	} {
		w := world(nil)
		delete(w.Files, project+"/.env")
		delete(w.Files, home+"/.ssh/id_ed25519")
		delete(w.Files, home+"/.aws/credentials")
		if d := engine.Decide(terminal(command, project), p, w); d.Step != engine.StepCheckout {
			t.Errorf("%s: %s at step %s", command, d.Verdict, d.Step)
		}
	}
}

func TestOtherShells(t *testing.T) {
	for _, c := range []struct {
		shell, command string
		want           engine.Verdict
	}{
		{"powershell", "git status", engine.Allow},
		{`C:\Windows\System32\cmd.exe`, "go test ./...", engine.Allow},
		{"pwsh", "ls", engine.Review},
		{"pwsh", `echo "a\"; Remove-Item x; echo \""`, engine.Review},
		{"pwsh", `Get-Content .\.env`, engine.Deny},
		{"cmd", "echo 'a & del x & echo '", engine.Review},
		{"/usr/bin/fish", `echo 'a\' '; rm x; echo \'`, engine.Review},
		{"fish", "chaperone disconnect", engine.Deny},
		{"nu", "ls | each { rm $in.name }", engine.Review},
		{"zsh", "ls src", engine.Allow},
		{"zsh", "f=src/x; cat $f:h", engine.Review},
		{"zsh", "x='*(e:id:)'; echo $~x", engine.Review},
		{"zsh", "path=/tmp; ls", engine.Review},
	} {
		action := terminal(c.command, project)
		action.Shell = c.shell
		if d := engine.Decide(action, auto, world(nil)); d.Verdict != c.want {
			t.Errorf("%s: %s: want %s, got %s: %s", c.shell, c.command, c.want, d.Verdict, d.Reason)
		}
	}
}

// The user's rules match a part's text, so the parts must be Zed's own.
func TestPartsAreZeds(t *testing.T) {
	for _, command := range []string{
		`git add "a b" && git commit -m 'x' 2>&1 | tail -1`, `CI=1 go test ./... > /tmp/log 2> /dev/null`, `export A=1; echo "$(ls src)"`,
		`for f in a b; do cat $f; done > /tmp/out`, `timeout 5 sh -c 'ls; pwd'`, `if test -d x; then ls; else pwd; fi`, "npm test",
	} {
		var texts []string
		for _, p := range programs.Analyze(command, env, world(nil)) {
			texts = append(texts, p.Text)
		}
		zed := zedrules.Split(command).Commands
		if slices.Sort(texts); !slices.Equal(texts, slices.Sorted(slices.Values(zed))) {
			t.Errorf("%s: parts %q, but Zed has %q", command, texts, zed)
		}
	}
}

func TestOneEffectWhateverTheSpelling(t *testing.T) {
	w := world(nil)
	w.Repos[0].Branch = "main"
	for _, command := range []string{
		"git push origin main", "git push origin b:main", "git push origin HEAD:refs/heads/main", "git push", "git push -u origin HEAD",
		"env CI=1 /usr/bin/git -C src push origin main", `sh -c "git push origin 'main'"`,
	} {
		p := programs.Analyze(command, env, w)[0]
		if p.Does != "pushes main to origin" || !slices.Equal(p.Hosts, []string{"github.com"}) || !slices.Contains(append(p.Aliases, p.Text), "git push origin main") {
			t.Errorf("%s: %q, hosts %q, aliases %q", command, p.Does, p.Hosts, p.Aliases)
		}
	}
}

func TestSentences(t *testing.T) {
	for command, want := range map[string]string{
		"rm -rf " + project + "/dist a b c": "deletes dist, a and 2 more",
		"grep -rn TODO src docs":            "searches src and docs",
		"find . -name x":                    "looks for files in the working folder",
		"timeout 60 npm run lint":           "runs the task lint",
		"cp README.md ~/backup.md":          "copies README.md to ~/backup.md",
		"curl https://me:pw@example.com/x":  "sends a request to example.com",
		"git push -f":                       "force-pushes feature to origin",
		"git log --frobnicate":              "runs git log",
		"sh -c 'ls; git reset --hard'":      "discards uncommitted changes",
		"some-tool --flag":                  "runs some-tool",
	} {
		if got := programs.Analyze(command, env, world(nil))[0].Does; got != want {
			t.Errorf("%s: want %q, got %q", command, want, got)
		}
	}
}

func TestPasswordsStayOutOfSentences(t *testing.T) {
	for _, command := range []string{
		"mysql -u root -phunter2 shop", "curl -Uhunter2 https://example.com", "curl --proxy-user hunter2 https://example.com", "sshpass -phunter2 ssh example.com",
		"psql postgres://me:hunter2@db.example.com/shop", "git push https://me:hunter2@example.com/x.git", "git clone https://me:hunter2@example.com/x.git",
		"redis-cli -ahunter2 ping", "PGPASSWORD=hunter2 psql", "docker login -phunter2", "mvn test -Dpassword=hunter2",
	} {
		p := programs.Analyze(command, env, world(nil))[0]
		if said := strings.Join(slices.Concat([]string{p.Does}, p.Notes, p.Hosts), " "); strings.Contains(said, "nter2") {
			t.Errorf("%s: %s", command, said)
		}
	}
}

func TestLimits(t *testing.T) {
	const megabyte = 1 << 20
	fill := func(unit string) string { return strings.Repeat(unit, megabyte/len(unit)) }
	for name, c := range map[string]struct {
		command string
		refused bool
	}{
		"a long heredoc":    {"cat > docs/new.md <<'EOF'\n" + fill("some text\n") + "EOF", false},
		"a long message":    {"git commit -m '" + fill("word ") + "'", false},
		"many commands":     {fill("echo some words to print;") + "ls", false},
		"a long chain":      {fill("echo some words to print && ") + "ls", false},
		"a long pipe":       {fill("grep -v something-long | ") + "cat", false},
		"a long sum":        {"echo $((" + strings.Repeat("1+", 4000) + "1))", false},
		"deep subshells":    {strings.Repeat("( ", 200) + "ls" + strings.Repeat(" )", 200), true},
		"deep wrappers":     {fill("nohup ") + "ls", true},
		"doubling":          {"a=xxxxxxxx;" + strings.Repeat("a=$a$a;", 64) + "echo $a", true},
		"loops over loops":  {strings.Repeat("for a in 1 2 3 4 5 6 7 8; do ", 12) + "ls;" + strings.Repeat(" done;", 12), false},
		"flags times files": {"cp " + strings.Repeat("-f ", 100_000) + strings.Repeat("a ", 100_000) + "docs", true},
		"endless eval":      {`a='eval "$a"'; eval "$a"`, true},
	} {
		parts := analyze(t, c.command, world(nil))
		if refused := parts[0].Veto != ""; refused != c.refused {
			t.Errorf("%s: refused is %v: %s", name, refused, parts[0].Veto)
		}
	}
}
