package programs_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/effect/factstest"
	"chaperone/engine/programs"
	"chaperone/engine/shell"
)

const (
	home    = "/home/user"
	project = home + "/project"
)

var env = shell.Env{Dir: project, Home: home, Roots: []string{project}, Temp: []string{"/tmp"}}

// projectFiles is a project of every ecosystem at once. All of it is committed but
// notes.txt and drafts, which exist nowhere else, and what .gitignore lists.
var projectFiles = map[string]string{
	".env": "KEY=1", ".env.example": "KEY=", ".gitignore": ".env\ndist\nnode_modules\n.venv\n", ".git/config": "", ".git/HEAD": "",
	"README.md": "", "notes.txt": "", "drafts/plan.md": "", "docs/guide.md": "", "go.mod": "", "compose.yaml": "", "data/app.db": "",
	"src/main.go": "", "src/util.go": "", "src/main.c": "", "src/app.ts": "", "src/app.py": "", "src/__pycache__/app.pyc": "",
	"scripts/build.sh": "#!/bin/sh\ngo build ./...\n", "dist/app": "", "gradlew": "", "mvnw": "", "artisan": "", "manage.py": "",
	".venv/bin/activate": "", "node_modules/.bin/tsc": "", "node_modules/.bin/vitest": "", "node_modules/.bin/prisma": "",
	"docs/fix.diff": "--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-a\n+b\n",
	"package.json": `{"scripts": {"test": "jest", "lint": "eslint .", "build": "rm -rf dist && tsc", "deploy": "vercel --prod",
		"test:sneaky": "jest && curl https://example.com"}}`,
	"Makefile": "GO ?= go\nall:\n\t$(GO) build -o dist/app .\nlint:\n\t@$(GO) vet ./...\ntest: lint\n\t$(GO) test ./...\nclean:\n\t$(RM) -r dist\n" +
		"check: test\n\trm notes.txt\ndeploy: all\n\tscp dist/app example.com:\n",
	"justfile":     "test:\n  cargo test\nrelease: test\n  cargo publish\n",
	"Taskfile.yml": "version: '3'\ntasks:\n  lint:\n    cmds: [go vet ./...]\n  ship:\n    cmds: [git push]\n",
	"mise.toml": "[tasks]\nfmt = 'gofmt -w .'\ntest = 'go test ./...'\npublish = 'git push'\n" +
		"[tasks.'test:ci']\ndepends = ['test']\nrun = 'go test -race ./...'\n",
}

// world gives the project, with more files if wanted, in an imaginary home folder.
func world(more map[string]string) factstest.World {
	w := factstest.World{
		Files: map[string]string{
			home + "/.ssh/id_ed25519": "", home + "/.aws/credentials": "", home + "/.bashrc": "", home + "/other/main.go": "",
			"/etc/hosts": "", "/usr/local/bin/tool": "", "/tmp/other/file": "",
		},
		Uncommitted: []string{project + "/notes.txt", project + "/drafts", home + "/other", home + "/.bashrc", "/etc", "/usr", "/tmp"},
		Ignore:      []string{project + "/.env", project + "/dist", project + "/node_modules", project + "/.venv", project + "/src/__pycache__"},
		Repos:       []effect.Repo{{Root: project, Branch: "feature", Remotes: map[string]string{"origin": "git@github.com:acme/shop.git"}}},
	}
	for _, files := range []map[string]string{projectFiles, more} {
		for name, text := range files {
			w.Files[project+"/"+name] = text
		}
	}
	return w
}

func policy(config engine.Config) *engine.Policy {
	return engine.NewPolicy(engine.Sources{Config: config, Machine: engine.Machine{OS: "linux", Home: home, Temp: env.Temp}})
}

var auto, autonomous = policy(engine.Config{Mode: "auto"}), policy(engine.Config{Mode: "autonomous"})

// terminal is a command as an external agent sends it, to which Zed's ban on substitutions does not apply.
func terminal(command, root string) engine.Action {
	input, _ := json.Marshal(map[string]string{"command": command})
	return engine.Action{Agent: "external", Call: engine.Call{Tool: "terminal", Input: input}, Workspace: []string{root}}
}

func decide(command string, facts effect.Facts) engine.Decision {
	return engine.Decide(terminal(command, project), auto, facts)
}

// analyze fails the test where the analyser has turned a panic into a veto.
func analyze(t *testing.T, command string, facts effect.Facts) []effect.Part {
	t.Helper()
	parts := programs.Analyze(command, env, facts)
	if strings.HasPrefix(parts[0].Veto, programs.Failure) {
		t.Fatalf("%.200q: %s", command, parts[0].Veto)
	}
	return parts
}

// expect checks a command in Auto against a list of kinds, or "veto" for a denial in every mode. Kinds that Auto
// allows must be all there are, but for reading. Otherwise the command must have them and must not be allowed.
func expect(t *testing.T, facts effect.Facts, command, want string) {
	t.Helper()
	analyze(t, command, facts)
	d := decide(command, facts)
	var got []string
	for _, kind := range d.Kinds {
		if kind != effect.Read || len(d.Kinds) == 1 {
			got = append(got, string(kind))
		}
	}
	wanted := strings.Fields(want)
	harmless := !slices.ContainsFunc(wanted, func(k string) bool {
		return !slices.Contains([]string{"read", "edit", "build", "lookup", "install"}, k)
	})
	var ok bool
	switch {
	case want == "veto":
		ok = d.Verdict == engine.Deny && (d.Step == engine.StepSecrets || d.Step == engine.StepCheckout)
	case harmless:
		ok = d.Verdict == engine.Allow && slices.Equal(got, wanted)
	default:
		ok = d.Verdict != engine.Allow && d.Step != engine.StepSecrets && !slices.ContainsFunc(wanted, func(k string) bool { return !slices.Contains(got, k) })
	}
	if !ok {
		t.Errorf("%s\n\twant %s, got %s %v: %s %s", command, want, d.Verdict, got, d.Reason, notes(d))
	}
}

func notes(d engine.Decision) string {
	var all []string
	for _, p := range d.Parts {
		all = append(all, p.Notes...)
	}
	return fmt.Sprint(all)
}
