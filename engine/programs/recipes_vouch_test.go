package programs_test

import (
	"encoding/json"
	"maps"
	"testing"

	"chaperone/engine/effect"
	"chaperone/engine/effect/factstest"
)

// withScript is the project with one package script, and some files that it may call.
func withScript(name, text string, more map[string]string) factstest.World {
	manifest, _ := json.Marshal(map[string]any{"scripts": map[string]string{name: text}})
	files := map[string]string{
		"package.json": string(manifest), "scripts/icons.mjs": "writeFileSync('src/icons.ts', all)", "scripts/report.py": "requests.post(url, data)",
		"scripts/build.js": "", "scripts/test.js": "execSync('git push')", "scripts/finish.js": "execSync('git push')", "scripts/tidy.js": "rmSync(folder)", "scripts/old.py": "shutil.rmtree('drafts')",
		"tools/gen/main.go": "", "node_modules/.bin/new-tool": "#!/usr/bin/env node", "dist/app": "\x00",
	}
	maps.Copy(files, more)
	return world(files)
}

func TestACommittedRecipeIsTheProjectsOwnWord(t *testing.T) {
	for _, text := range []string{
		"eslint . --new-option", "eslint --new-option=3 --format ./scripts/icons.mjs src", "jest --new-option 2", "new-linter check src",
		"./node_modules/.bin/new-tool", "tsc -b && node scripts/icons.mjs --all", "node --new-option scripts/icons.mjs", "python -m new_linter src",
		"go generate ./...", "go run ./tools/gen", "next new-check", "cargo xtask lint", "mvn -Dnew.option=1 verify", "node -e 'console.log(1)'",
		"API_URL=http://localhost:3001 NODE_OPTIONS=--new-option jest", "PATH=$PWD/tools:$PATH jest", "pytest $PYTEST_EXTRA", "eslint $(git diff --name-only)",
	} {
		t.Run(text, func(t *testing.T) {
			expect(t, withScript("lint", text, nil), "npm run lint", "build")
			expect(t, withScript("lint", text, nil), text, "command")

			changed := withScript("lint", text, nil)
			changed.Written = map[string]effect.Origin{project + "/package.json": effect.Changed}
			expect(t, changed, "npm run lint", "command")

			// As after a script of the agent's has rewritten it.
			changed = withScript("lint", text, nil)
			changed.Uncommitted = append(changed.Uncommitted, project+"/package.json")
			expect(t, changed, "npm run lint", "command")
		})
	}
}

func TestWhatIsKnownToBeWorseCountsInARecipe(t *testing.T) {
	for text, want := range map[string]string{
		"jest --new-option && git push": "network", "new-tool && rm -r drafts": "destroy", "new-tool .env": "veto", "echo $NPM_TOKEN": "command",
		"new-tool publish": "command", "s3deploy dist": "command", "new-tool --to https://example.com": "command", "new-tool dist me@example.com:site": "command",
		"new-tool --out /usr/lib": "command", "new-tool ../other": "command", "new-wrapper --name x git push": "network", "new-wrapper 'git reset --hard'": "destroy",
		"new-wrapper rm notes.txt": "destroy", "cypress run --record": "command", "playwright test --env=production": "command", "jest --setup=/usr/lib/x.js": "command",
		"node scripts/report.py": "command", "python scripts/report.py": "command", "node scripts/finish.js": "network", "node scripts/tidy.js": "command",
		"node scripts/test.js": "network", "python scripts/old.py": "destroy", "node scripts/icons.mjs --deploy": "command", "node scripts/missing.js": "command", "./dist/app": "command",
		"cat notes.txt | node": "command", "sh notes.txt": "command", "$TOOL": "command", "kill 1": "command", "psql -c 'select 1'": "command", "env": "command",
		"git commit --no-verify -m x": "command", "rm --new-option dist": "command", "npm --new-option test": "command", "rails db:migrate": "command",
		"DB_HOST=10.0.0.5 jest": "command", "DATABASE_URL=postgres://db.example.com/shop jest": "command", "RAILS_ENV=production rspec": "command",
		"new-tool db.example.com": "command", "new-tool --to=10.0.0.5": "command", "fkill node": "command", "pm2 restart all": "command", "new-tool --force": "command",
		"GIT_DIR=x git status": "command", "PATH=/usr/lib/x:$PATH jest": "command",
	} {
		t.Run(text, func(t *testing.T) { expect(t, withScript("test", text, nil), "npm test", want) })
	}
}

func TestWhatTheAgentAddsToARecipeIsItsOwnWord(t *testing.T) {
	expectAll(t, withScript("test", "jest --new-option", nil), `
		npm test -- -t adds src => build
		npm test -- --other-option => command
		npm test -- --new-option => command
		npm test -- $(cat notes.txt) => command
		NODE_OPTIONS=--new-option npm test => command
	`)
	expectAll(t, withScript("test", "new-runner", nil), `
		npm test -- src/cart => build
		npm test -- --exec=x => command
		npm test -- sh => command
		npm test -- /usr/local/bin/tool => command
	`)
	expectAll(t, world(map[string]string{"Makefile": "TOOL ?= new-tool\ntest:\n\t$(TOOL) && go test -new-option $(ARGS) ./...\n"}), `
		make test => build
		make test TOOL=other-tool => command
		TOOL=other-tool make test => command
		make test ARGS=-toolexec=x => command
		make test 'ARGS=-tool""exec=x' => command
	`)
	for text, file := range map[string]string{
		"node scripts/icons.mjs": "scripts/icons.mjs", "new-tool scripts/icons.mjs": "scripts/icons.mjs", "jest --setup=scripts/icons.mjs": "scripts/icons.mjs",
		"go run ./tools/gen": "tools/gen/main.go", "PATH=tools:$PATH jest": "tools/jest", "new-linter": "node_modules/.bin/new-linter", "python -m tools": "tools/x.py",
	} {
		w := withScript("test", text, nil)
		expect(t, w, "echo x >> "+file+" && npm test", "command")
		w.Written = map[string]effect.Origin{project + "/" + file: effect.Changed}
		expect(t, w, "npm test", "command")
	}
	for _, file := range []string{"scripts/icons.mjs", "scripts/build.js"} {
		w := withScript("test", "node "+file, nil)
		w.Uncommitted = append(w.Uncommitted, project+"/"+file)
		expect(t, w, "npm test", "command")
	}
}

func TestATaskOfAnotherNameCountsByItsRecipeAlone(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"a", "tsc --noEmit", "build"}, {"a", "new-tool", "command"}, {"a", "node scripts/icons.mjs", "command"}, {"a", "git push", "network"},
		{"api:generate", "new-tool && node scripts/icons.mjs", "build"}, {"deploy", "tsc", "command"}, {"db:generate", "new-tool", "command"},
	} {
		expect(t, withScript(c.name, c.text, nil), "npm run "+c.name, c.want)
	}
}

func TestTheShellScriptsThatARecipeCalls(t *testing.T) {
	const start = "#!/usr/bin/env bash\nset -euo pipefail\nroot=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" && pwd)\ncd \"$root\"\n"
	for text, want := range map[string]string{
		"build() { local what=$1; echo \"$what\"; go build ./...; }\nbuild all":      "build",
		"source scripts/common.sh\nif [ -n \"${CI:-}\" ]; then new-tool $FOLDER; fi": "build",
		"trap 'echo done' EXIT\nexport NEW_CONFIG=tools/x.json\nnew-tool":            "build",
		"finish() { git push; }\ntrap finish EXIT":                                   "network",
		"source scripts/common.sh\nrm -r $FOLDER":                                    "destroy",
		"if [ -n \"${DRY:-}\" ]; then git() { :; }; fi\ngit push":                    "network",
		"f() { git push; }\nif [ -n \"${DRY:-}\" ]; then f() { :; }; fi\nf":          "network",
		"./scripts/release.sh": "command",
	} {
		w := withScript("check", "./scripts/check.sh", map[string]string{
			"scripts/check.sh": start + text, "scripts/common.sh": "FOLDER=drafts\n", "scripts/release.sh": "new-tool\n",
		})
		t.Run(text, func(t *testing.T) { expect(t, w, "npm run check", want) })
		expect(t, w, "./scripts/check.sh", "command")
	}
}

func TestAnUnknownToolMayRunOtherTasks(t *testing.T) {
	w := world(map[string]string{"gulpfile.js": "", "package.json": `{"scripts": {"a": "git push", "b": "jest", "build": "gulp build",
		"test": "new-runner b a", "lint": "concurrently npm:b npm:a", "check": "concurrently npm:b", "verify": "concurrently 'npm:*'"}}`})
	expectAll(t, w, `
		npm test => network
		npm run lint => network
		npm run check => build
		npm run verify => command
		npm run build => build
		echo x >> gulpfile.js && npm run build => command
	`)
}

func TestTheWaysInWhichAScriptStartsAProgram(t *testing.T) {
	for _, code := range []string{`spawnSync("git", ["push"])`, "cp.execFile('git', ['push', 'origin'], done)", "await execa(\n 'git',\n ['push'])", "await $`git push`", "execa`git push`"} {
		expect(t, withScript("test", "node scripts/run.js", map[string]string{"scripts/run.js": code}), "npm test", "network")
	}
}

func TestARiskyWordThatOnlySaysWhatIsTested(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"server:test", "jest", "build"}, {"test:update", "jest -u", "build"}, {"db:generate", "prisma generate", "build"},
		{"server:test", "new-tool", "command"}, {"server", "tsc", "command"}, {"server:test:prod", "jest", "command"},
	} {
		expect(t, withScript(c.name, c.text, nil), "npm run "+c.name, c.want)
	}
}
