package rulekit

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// expectEffect checks which of some calls, separated by semicolons, the edits' rules decide.
func expectEffect(t *testing.T, name, tool string, list zedrules.List, edits []Edit, hits, misses string) {
	t.Helper()
	p := calls(hits, misses)
	for _, text := range slices.Concat(p.hits, p.misses) {
		if got := (promise{hits: []string{text}}).keptBy(tool, list, edits); text != "" && got != slices.Contains(p.hits, text) {
			t.Errorf("%s decides %q: %v (%.150v)", name, text, got, edits[0].New)
		}
	}
}

func TestShellMindedPatternsAreFlaggedAndMendedToWhatWasMeant(t *testing.T) {
	for _, c := range []struct {
		tool                  string
		list                  zedrules.List
		pattern, hits, misses string
	}{
		{"edit_file", deny, `*.{sql,csv}`, "project/a.sql; project/b/c.csv", "project/a.txt"},
		{"edit_file", deny, `**/*.{test,spec}.{js,ts}`, "project/a/b.spec.ts; project/c.test.js", "project/a.js"},
		{"edit_file", deny, `{src,lib}/**/*.min.js`, "project/lib/a.min.js; project/src/a/b/c.min.js", "project/docs/a.min.js"},
		{"edit_file", deny, `*.sql|*.csv`, "project/a.sql; project/a.csv", "project/sql"},
		{"edit_file", deny, `*.sql, *.csv`, "project/a.sql; project/a.csv", "project/sql"},
		{"edit_file", deny, `*.(sql|csv)$`, "project/a.sql; project/a.csv", "project/sql"},
		{"edit_file", deny, `*.[ch]`, "project/a.c; project/a.h", "project/a.go"},
		{"edit_file", deny, `*.test.*`, "project/a.test.js", "project/latest.js"},
		{"edit_file", deny, `**/vendor/**`, "project/a/vendor/b/c", "project/vendors/a"},
		{"edit_file", deny, `*.egg-info/`, "project/a.egg-info/b", "project/a"},
		{"edit_file", deny, `log[!0-9].txt`, "project/logx.txt", "project/log1.txt"},
		{"edit_file", deny, `part-??.bin`, "project/part-01.bin", "project/part.bin"},
		{"edit_file", deny, `app/(auth)/page.tsx`, "project/app/(auth)/page.tsx", "project/app/auth/page.tsx"},
		{"edit_file", deny, `^src/*.go`, "project/src/a.go", "project/a.go"},
		{"edit_file", confirm, `.env*`, "project/.env; project/a/.env.local; project/.envoy", "project/frontend/a.js; project/venv/a"},
		{"edit_file", deny, `.env`, "project/.env.local", "project/venv/a"},
		{"edit_file", deny, `Dockerfile*`, "project/Dockerfile.dev", "project/Dockerfil"},
		{"edit_file", deny, `Edit(./docs/**)`, "project/docs/a/b.md", "project/a.md"},
		{"edit_file", allow, `src/**`, "project/src/a/b.go", "/etc/src/a; project/mysrc/a"},
		{"edit_file", deny, `*.{sql}`, "project/a.sql", "project/a.csv"},
		{"edit_file", deny, `{a,{b,c}}-{1..3}.txt`, "project/c-2.txt", "project/d-2.txt; project/a-4.txt"},
		{"edit_file", deny, `*.+(sql|csv)`, "project/a.csv", "project/a.txt"},
		{"edit_file", deny, `src\*.go`, "project/src/a.go", "project/a.go"},
		{"edit_file", deny, `app/[id]/page.tsx`, "project/app/[id]/page.tsx", "project/app/i/page.tsx"},
		{"fetch", deny, `.example.com`, "https://a.example.com/", "https://myexample.com/"},
		{"fetch", deny, `api-*.example.com`, "https://api-eu.example.com/", "https://www.example.com/"},
		{"fetch", deny, `*.{a,b}.example`, "https://www.b.example/", "https://www.c.example/"},
		{"fetch", allow, `http://localhost:*`, "http://localhost:3000/a", "http://localhost.other.example/"},
		{"terminal", deny, `rm file?.txt`, "rm file1.txt", "rm file.txt"},
		{"terminal", deny, `git push origin +main`, "git push origin +main", "git push origin main"},
		{"terminal", deny, `rm -r ${HOME}/a`, "rm -r ${HOME}/a", "rm -r a"},
		{"read_file", deny, `*.CSV`, "project/a.csv", "project/a.tsv"},
		{"fetch", deny, `*.github.com`, "https://api.github.com/a; https://github.com", "https://notgithub.com; https://a.example/x.github.com"},
		{"fetch", allow, `*.github.com`, "https://api.github.com/a", "https://a.github.com.other.example; https://other.example/a.github.com"},
		{"fetch", allow, `https://*.example.com/*`, "https://a.example.com/b", "https://example.com.other.example/"},
		{"fetch", allow, `https://example.com/*/docs/*`, "https://example.com/v1/docs/a", "https://example.com/admin"},
		{"fetch", deny, `*://*.example.com/*`, "http://a.example.com/b", "https://other.example/"},
		{"fetch", deny, `*pastebin*`, "https://pastebin.com/a", "https://other.example/"},
		{"fetch", deny, `example.com/find?q=a`, "https://example.com/find?q=a", "https://example.com/"},
		{"terminal", deny, `curl * | sh`, "curl a.example | sh; curl a.example | sh -s -- -y", "git show; curl a.example; sh build.sh"},
		{"terminal", deny, `curl * \| sh`, "curl a.example | sh", "git show"},
		{"terminal", deny, `wget.*|bash`, "wget -O- a.example | bash", "wget a.example; cat bashrc"},
		{"terminal", deny, `curl*|*sh`, "curl a.example | sh", "git push"},
		{"terminal", deny, `make || reboot`, "make || reboot", "ls"},
		{"terminal", allow, `ls | head`, "ls -l | head", "rm -rf ahead"},
		{"terminal", deny, `^g++`, "g++ a.cc", "git status; go build"},
		{"terminal", allow, `^(gcc|clang++)\b`, "clang++ a.cc; gcc a.c", "clangg"},
		{"terminal", confirm, `chmod +x`, "chmod +x a", "chmod 600 a"},
		{"terminal", deny, `rm *`, "rm a", "npm run format"},
		{"terminal", deny, `rm *.log`, "rm -f a.log", "rm a.txt"},
		{"terminal", deny, `git * --force`, "git push origin --force", "git push"},
		{"terminal", deny, `*--no-verify*`, "git commit --no-verify -m a", "git commit"},
		{"terminal", deny, `git {push,pull}`, "git push; git pull a", "git status"},
		{"terminal", deny, `Bash(git push:*)`, "git push origin", "git status"},
		{"terminal", allow, `npm run test:*`, "npm run test:unit", "npm run deploy; echo npm run test"},
		{"terminal", allow, `rm *.log`, "rm a.log; rm *.log", "rm a.log src/main.go; rm /var/log/a.log; rm ../a.log"},
		{"terminal", allow, `rm -rf build/*`, "rm -rf build/a", "rm -rf build/../src; rm -rf build/a src; rm -rf build/.."},
		{"terminal", allow, `Bash(npm run build)`, "npm run build", "npm run build --prefix /other"},
		{"terminal", allow, `git status*`, "git status; git status -s", "git stash"},
		{"terminal", deny, `ls|grep x`, "ls | grep x", "git ls-files"},
		{"terminal", deny, `sudo, doas`, "sudo ls; doas ls", "ls"},
		{"edit_file", deny, `dist, vendor`, "project/dist/a; project/vendor/a", "project/src/a"},
		{"edit_file", deny, `/*.sql`, "project/a.sql", "project/a.go"},
		{"edit_file", allow, `./*.md`, "project/a.md", "project/docs/a.md; /etc/a.md"},
	} {
		findings := Lint(Setting{Layers: emptyLayers().Apply(Add("user", c.tool, c.list, zedrules.Rule{Pattern: c.pattern})), Mode: mode("auto")})
		if len(findings) != 1 || findings[0].Note || findings[0].Fixes[0].Edits[0].New == nil {
			t.Errorf("%s: got %+v", c.pattern, findings)
			continue
		}
		expectEffect(t, "the mend of "+c.pattern, c.tool, c.list, findings[0].Fixes[0].Edits, c.hits, c.misses)
	}
}

func TestNoMendIsOfferedWhereItWouldMatchMoreThanWasMeant(t *testing.T) {
	for _, c := range []struct {
		tool    string
		list    zedrules.List
		pattern string
	}{
		{"edit_file", deny, `!src/**`}, {"edit_file", deny, `!README.md`}, {"terminal", deny, `!git status`},
		{"edit_file", allow, `docs/*.md, !docs/law.md`}, {"edit_file", allow, `*/test/*`}, {"terminal", allow, `cat \*\.log`},
	} {
		findings := Lint(Setting{Layers: emptyLayers().Apply(Add("user", c.tool, c.list, zedrules.Rule{Pattern: c.pattern})), Mode: mode("auto")})
		if len(findings) != 1 || len(findings[0].Fixes) != 1 || findings[0].Fixes[0].Edits[0].New != nil {
			t.Errorf("%s: got %+v", c.pattern, findings)
		}
	}
}

func TestRealPatternsAreNotTakenForGlobs(t *testing.T) {
	for tool, patterns := range map[string][]string{
		"terminal":  {`^git +push`, `sudo|doas`, `^rm |^mv `, `^sh$|^bash$`, `^git.*--force`, `^python3?\s`, `^g\+\+`, `^a{2,3}$`, `> */etc/`, `^rm\s+-[a-z]*r`, `^./deploy`, `DROP TABLE *`, `rm -rf|sed -i`, `cat|head|tail`},
		"edit_file": {`\.ya?ml$`, `\.env.*`, `.*\.pem$`, `(^|/)\.git/`, `secrets/*`, `\.(js|ts)x?$`, `[^/]*\.key$`},
		"fetch":     {`^https?://[^/]*\.example\.com/`, `token=`, `example\.com/.*`},
	} {
		for _, f := range Lint(Setting{Layers: userRules(tool, zedrules.ToolRules{AlwaysDeny: rules(patterns...)}), Mode: mode("auto")}) {
			if f.Fault != Shadowed {
				t.Errorf("%s: %s", f.Rule.Pattern, f.Message)
			}
		}
	}
}

func TestEveryMendOfAnyPatternLeavesValidRules(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := append(strings.Fields(`* ** / . .* ? {a,b} { [!a] [z-a] ( ) (a|b) | ^ $ ++ \ \. \s src sh curl a.example :// , é`), " ", " ")
	for range 1500 {
		var pattern string
		for range 1 + random.IntN(5) {
			pattern += pieces[random.IntN(len(pieces))]
		}
		tool, list := []string{"terminal", "edit_file", "fetch", "skill"}[random.IntN(4)], zedrules.Lists[random.IntN(3)]
		for _, f := range Lint(Setting{Layers: emptyLayers().Apply(Add("user", tool, list, zedrules.Rule{Pattern: pattern})), Mode: mode("auto")}) {
			for _, mend := range f.Fixes {
				for _, e := range mend.Edits {
					if e.New != nil && (e.New.Check() != nil || list == allow && e.New.Blanket()) {
						t.Errorf("%s %s %q is mended to %q", tool, list, pattern, e.New.Pattern)
					}
				}
			}
		}
		for _, form := range SubjectOf(tool).Forms() {
			if built, err := Build(tool, list, Recipe{form, pattern}); err == nil && form != Raw && (zedrules.Rule{Pattern: built}).Check() != nil {
				t.Errorf("%s %s %q is built as %q", tool, form, pattern, built)
			}
		}
	}
}

func TestAMendThatBreaksItsPromiseIsNotOffered(t *testing.T) {
	l := newLinter(Setting{Layers: userRules("terminal", zedrules.ToolRules{AlwaysDeny: rules("old")}), Mode: mode("never-prompt")})
	findings := l.run(func(e *entry) *Finding {
		p := promise{[]string{"make deploy"}, []string{"make test"}}
		return e.finding(Misread, "", e.rewrite("misses", p, "^deploy"), e.rewrite("strays", p, "^make"), e.rewrite("right", p, "^make deploy"),
			e.rewrite("never fires", promise{}, `^a; b`), Fix{Label: "cannot ask", Ask: []effect.Kind{effect.Network}})
	})
	if fixes := findings[0].Fixes; len(fixes) != 1 || fixes[0].Label != "right" {
		t.Errorf("got %+v", fixes)
	}
}

func TestWildcardsWorkInTheBuilder(t *testing.T) {
	for _, c := range []struct {
		tool         string
		list         zedrules.List
		recipe       Recipe
		hits, misses string
	}{
		{"terminal", deny, Recipe{StartsWith, "git * --force"}, "git push origin a --force; git --force", "git push"},
		{"terminal", allow, Recipe{StartsWith, "npm run test:*"}, "npm run test:unit -- a", "npm run deploy"},
		{"terminal", allow, Recipe{StartsWith, "kubectl * pods"}, "kubectl get pods", "kubectl delete all pods"},
		{"terminal", allow, Recipe{StartsWith, "./scripts/*.sh"}, "./scripts/a.sh b", "./scripts/../../other/a.sh"},
		{"terminal", allow, Recipe{StartsWith, "chmod +x bin/**/*"}, "chmod +x bin/a; chmod +x bin/a/b", "chmod +x bin/a/../../b"},
		{"terminal", allow, Recipe{StartsWith, "curl https://*.example.com/a"}, "curl https://www.example.com/a",
			"curl https://other.example/.example.com/a; curl 'https://other.example?.example.com/a'"},
		{"terminal", deny, Recipe{Contains, "--env=prod*"}, "mytool --env=production", "mytool --env=dev"},
		{"terminal", deny, Recipe{StartsWith, "python?"}, "python3 a", "pythonic a"},
		{"edit_file", deny, Recipe{Named, "*.test.js"}, "project/a/b.test.js", "project/b.js"},
		{"edit_file", deny, Recipe{Named, "config.*"}, "project/config.json", "project/myconfig.json"},
		{"edit_file", deny, Recipe{Named, "docs/**/draft-?.md"}, "project/docs/draft-1.md; project/docs/a/draft-2.md", "project/docs/draft-10.md"},
		{"edit_file", deny, Recipe{Named, "[id].tsx"}, "project/[id].tsx", "project/i.tsx"},
		{"edit_file", deny, Recipe{Named, "log[0-9].txt"}, "project/log1.txt", "project/logx.txt"},
		{"edit_file", allow, Recipe{InFolder, "packages/*/src"}, "project/packages/a/src/b", "project/packages/a/b/src/c"},
		{"edit_file", deny, Recipe{FileType, "*.{sql,csv}"}, "project/a.sql; project/a.csv", "project/a.txt"},
		{"edit_file", deny, Recipe{FileType, "doc*"}, "project/a.docx", "project/a.docs/b"},
		{"edit_file", deny, Recipe{Contains, "*gen*erated*"}, "project/a_generated.go", "project/a.go"},
		{"fetch", allow, Recipe{StartsWith, "github.com/*/shop/*"}, "https://github.com/me/shop/issues", "https://github.com/me/other"},
		{"search_web", deny, Recipe{Contains, "my * password"}, "what is my bank password", "password"},
		{"skill", deny, Recipe{Named, "deploy-*"}, "/p/skills/deploy-web/SKILL.md", "/p/skills/test/SKILL.md"},
	} {
		pattern, err := Build(c.tool, c.list, c.recipe)
		if err != nil {
			t.Errorf("%v: %v", c.recipe, err)
			continue
		}
		edit := Add("user", c.tool, c.list, zedrules.Rule{Pattern: pattern})
		expectEffect(t, c.recipe.Text, c.tool, c.list, []Edit{edit}, c.hits, c.misses)
		if words := Describe(c.tool, *edit.New); strings.Contains(words, "pattern") || Read(c.tool, c.list, pattern).Form == Raw {
			t.Errorf("%v reads back as %s, and as %v", c.recipe, words, Read(c.tool, c.list, pattern))
		}
		for _, f := range LintEdit(Setting{Layers: emptyLayers(), Mode: mode("auto")}, edit) {
			t.Errorf("%v: %s", c.recipe, f.Message)
		}
	}
	for tool, recipes := range map[string][]Recipe{
		"terminal":  {{StartsWith, "* --help"}, {Contains, "^git.*"}, {Exactly, "rm *"}, {Contains, "*"}, {StartsWith, "??"}, {StartsWith, "{ls,*}"}, {StartsWith, "!rm"}, {StartsWith, "sudo, doas"}},
		"edit_file": {{Exactly, "src/*.go"}, {Exactly, "a?.go"}, {InFolder, "src/*.go"}, {Named, "**"}, {InFolder, "*/src"}, {Named, "*/test/*"}, {InFolder, ".*"}, {InFolder, "src, docs"}},
		"fetch":     {{Website, "api-*.example.com"}, {Website, "example.*"}, {Website, "{a,b}.example"}, {Website, "api?.example.com"}, {Contains, "v[12]"}, {Website, "example.com/docs/*"}},
	} {
		for _, recipe := range recipes {
			if pattern, err := Build(tool, allow, recipe); err == nil && Caution(tool, recipe) == "" {
				t.Errorf("%v gives %s without a word", recipe, pattern)
			}
		}
	}
}

func TestEveryPresetKeepsItsPromise(t *testing.T) {
	for _, p := range allPresets() {
		for tool, promised := range p.promise {
			expectEffect(t, p.Title, tool, p.List, p.Edits(""), strings.Join(promised.hits, ";"), strings.Join(promised.misses, ";"))
		}
	}
	if len(Presets()) != len(allPresets()) {
		t.Error("a preset is not offered")
	}
}

func TestAPresetsLimitNamesAnotherRuleInWords(t *testing.T) {
	rules := userRules("terminal", zedrules.ToolRules{AlwaysDeny: rules(asAdmin), AlwaysConfirm: rules(addsPackage, installers)})[0].Permissions
	policy := engine.NewPolicy(engine.Sources{Zed: rules, Config: engine.Config{Mode: "auto"}})
	presets := Presets()
	packages := presets[slices.IndexFunc(presets, func(p Preset) bool { return p.Title == "Ask before adding packages" })]
	if limit := packages.Limit(policy); !strings.HasSuffix(limit, "A rule denies this: Commands that run as administrator.") {
		t.Errorf("got %q", limit)
	}
}

func TestPresetsOfTheFirstReleaseAreRecognised(t *testing.T) {
	text, err := os.ReadFile("testdata/presets-0.1.json")
	layers := emptyLayers()
	if err != nil || json.Unmarshal(text, &layers[0].Permissions) != nil {
		t.Fatal(err)
	}
	for _, f := range Lint(Setting{Layers: layers, Mode: mode("auto")}) {
		if !f.Note {
			t.Errorf("%s: %s", f.Title, f.Message)
		}
	}
	off := layers
	for _, p := range Presets() {
		state := p.State(layers, "user")
		layers, off = layers.Apply(state.Update...), off.Apply(state.Switch...)
		if after := p.State(layers, "user"); !state.On || !after.On || len(after.Update) > 0 {
			t.Errorf("%s: on is %v, and %v once updated", p.Title, state.On, after.On)
		}
	}
	for tool, left := range off[0].Permissions.Tools {
		if len(left.AlwaysAllow)+len(left.AlwaysConfirm)+len(left.AlwaysDeny) > 0 {
			t.Errorf("switching all off leaves %s with %v", tool, left)
		}
	}
}

func TestARuleOfUseInSomeProjectIsNoFault(t *testing.T) {
	config := engine.Config{Mode: "default", Projects: map[string]engine.ProjectChoice{"/project": {Mode: "auto"}}}
	s := Setting{Layers: userRules("terminal", zedrules.ToolRules{AlwaysAllow: rules(`^git push origin main$`)}), Mode: mode("default"), Disk: sampleProject}
	if findings := Lint(s); len(findings) != 1 || findings[0].Note {
		t.Errorf("got %+v", findings)
	}
	s.Workspaces = []Workspace{{"shop", "/project", engine.NewPolicy(engine.Sources{Config: config})}}
	if findings := Lint(s); len(findings) != 1 || !findings[0].Note || len(findings[0].Fixes) > 0 || !strings.Contains(findings[0].Message, "shop (Auto mode)") {
		t.Errorf("got %+v", findings)
	}
}
