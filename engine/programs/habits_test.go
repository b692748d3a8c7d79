package programs_test

import (
	"testing"

	"chaperone/engine"
)

func TestInlineCodeThatOnlyReadsData(t *testing.T) {
	w := world(nil)
	expectAll(t, w, `
		cat package.json | python3 -c "import json,sys; print(json.load(sys.stdin)['scripts'].get('type'))" => build
		python3 -c "import json; d=json.load(open('package.json')); [print(f'{k}: {v:.20}') for k, v in d.items()]" => build
		python3 -c "import json; print(json.load(open('.env')))" => veto
		python3 -c "import yaml; yaml.safe_load(open('compose.yaml'))" => build
		python3 -c "import ast; ast.parse(open('src/app.py').read()); print('ok')" => build
		python3 -c "import yaml; yaml.safe_load('1'); y=yaml; y.load(open('compose.yaml'))" => command
		cd /tmp && python3 -c "import json,sys; json.load(sys.stdin)" => command
		echo x > json.py; python3 -c "import json,sys; json.load(sys.stdin)" => command
		node -p "require('./package.json').version" => read
		node -e "console.log(JSON.stringify(require('./package.json').scripts, null, 2))" => read
		node -p "require('./package.json').constructor.constructor('x')()" => command
		node -p "require('./package.json').a; x()" => command
		node -p "require('./missing.json')" => command
		node -p "require('package.json')" => command
		node -r x -p "require('./package.json')" => command
	`)
	for _, rest := range []string{
		"import os", "import json as j, os;", "from os import system", "from os import sys;", "eval('1')", "e=exec", "open('README.md','w')", "open(sys.stdin.read())", "open('.e'+'nv')",
		"sys.modules", "sys . modules", "(sys.#x\nmodules)", "sys.\\\nmodules", "__import__('os')", "f'{eval(d)}'", "f'{sys.modules}'", "'{0}'.format(sys)",
		"getattr(sys,'modules')", "ｅval('1')", "json.codecs.open('README.md')", "json.open('README.md')", "match sys:\n case object(modules=m): m", "vars(sys)",
	} {
		expect(t, w, "python3 -c \"import json,sys\nd=json.load(sys.stdin)\n"+rest+"\"", "command")
	}
}

func TestApplyPatch(t *testing.T) {
	for body, want := range map[string]string{
		"*** Update File: README.md\n@@\n-a\n+b":              "edit",
		"*** Add File: src/new.go\n+a":                        "edit",
		"*** Add File: notes.txt\n+a":                         "destroy",
		"*** Add File: a.go\n+a\n *** Delete File: notes.txt": "destroy",
		"*** Update File: README.md\n*** Move to: notes.txt":  "destroy",
		"*** Update File: ../other/main.go":                   "outside",
		"*** Update File: .env":                               "veto",
		"*** Rename File: README.md":                          "command",
	} {
		expect(t, world(nil), "apply_patch <<'E'\n*** Begin Patch\n"+body+"\n*** End Patch\nE", want)
	}
	expect(t, world(nil), "apply_patch '*** Update File: package.json' && npm test", "command")
}

func TestTheArgumentsOfAJustRecipe(t *testing.T) {
	expectAll(t, world(map[string]string{"justfile": "test *args:\n  cargo test {{args}}\nlint dir='dist':\n  rm -r '{{dir}}'\nfmt:\n  cargo fmt\ncheck tool:\n  {{tool}} src\n"}), `
		just test -p shop => build
		just test --config x => command
		just test '; git push' => command
		just lint drafts => destroy
		just check new-tool => command
		just fmt test => build
	`)
}

func TestTheScriptsThatFrameworksRunAtAnInstall(t *testing.T) {
	expect(t, withScript("preinstall", "npx only-allow pnpm", nil), "pnpm install", "build install")
	expect(t, withScript("preinstall", "npx other-tool pnpm", nil), "pnpm install", "network")
	expect(t, world(map[string]string{"composer.json": `{"scripts": {"post-autoload-dump":
		["Illuminate\\Foundation\\ComposerScripts::postAutoloadDump", "@php artisan package:discover --ansi"]}}`}), "composer install", "build install")
}

func TestOptionsThatNameAProgramOrAFileToLose(t *testing.T) {
	expectAll(t, world(nil), `
		pyright --pythonpath scripts/build.sh => command
		coverage erase --data-file notes.txt => destroy
		dotnet build @/tmp/more.rsp => command
		rake test TEST=src/cart_test.rb => build
		rake test 'TEST=a; git push' => command
		UV_CACHE_DIR=.uv-cache uv run pytest => build
		UV_CACHE_DIR=drafts uv run pytest => command
	`)
}

func TestBracketsInANameAreExpandedOnlyByTheShell(t *testing.T) {
	expectAll(t, world(map[string]string{"src/[id]/page.ts": ""}), `
		git ls-files src | xargs wc -l => read
		git ls-files src | while read -r f; do wc -l "$f"; done => read
		git ls-files src | while read -r f; do cat $f; done => command
		cat $(git ls-files src) => command
	`)
}

func TestAStashMayHoldOtherManifests(t *testing.T) {
	expect(t, world(nil), "git stash pop && npm ci", "network")
	expect(t, withScript("test", "new-tool", nil), "git stash apply && npm test", "command")
	expect(t, withScript("test", "new-tool", nil), "git stash && npm test; git stash pop", "build")
}

func TestTheTextOfAnUnknownProgramsOptionIsNoCommand(t *testing.T) {
	w := world(nil)
	if d := decide("new-linter --forbid 'rm -rf /' docs", w); d.Verdict != engine.Review {
		t.Errorf("got %s: %s", d.Verdict, d.Reason)
	}
	expect(t, w, "new-watcher --exec 'git reset --hard'", "destroy")
}
