package programs_test

import (
	"maps"
	"testing"

	"chaperone/engine/effect"
	"chaperone/engine/effect/factstest"
)

// monorepo has an app that uses ui, which uses core. The scripts of ops do harm, and so does core's "verify".
func monorepo(more map[string]string) factstest.World {
	files := map[string]string{
		"package.json": `{"name": "shop", "workspaces": ["apps/*", "libs/**"], "devDependencies": {"@biomejs/biome": "2", "turbo": "2", "nx": "21"},
			"scripts": {"test": "turbo test", "test:web": "pnpm --filter web test", "lint": "eslint .", "version": "tsc"}}`,
		"pnpm-workspace.yaml": "packages:\n  - apps/*\n  - libs/**\n",
		"apps/web/package.json": `{"name": "@shop/web", "dependencies": {"@shop/ui": "workspace:*"}, "devDependencies": {"jest": "29"},
			"scripts": {"build": "tsc", "test": "jest", "verify": "tsc"}}`,
		"apps/ops/package.json": `{"name": "ops", "dependencies": {"kit": "workspace:@shop/ui@*"},
			"scripts": {"build": "git push", "test": "git push", "test:ops": "git push"}}`,
		"libs/ui/package.json":        `{"name": "@shop/ui", "dependencies": {"core": "*"}, "scripts": {"build": "tsc", "test": "jest"}}`,
		"libs/deep/core/package.json": `{"name": "core", "scripts": {"build": "tsc", "verify": "rm ../../../notes.txt"}}`,
		"apps/web/notes.txt":          "",
	}
	maps.Copy(files, more)
	w := world(files)
	w.Uncommitted = append(w.Uncommitted, project+"/apps/web/notes.txt")
	return w
}

func TestSelectorsOfPackageManagers(t *testing.T) {
	expectAll(t, monorepo(nil), `
		pnpm --filter web build => build
		pnpm -F @shop/web -F core run build => build
		pnpm run --filter '@shop/*' build => build
		pnpm --filter ./apps/web build => build
		pnpm --filter '{libs/**}' build => build
		pnpm --filter '!ops' build => build
		cd libs && pnpm --filter ../apps/web build => build
		pnpm --filter web... build => build
		pnpm --filter 'ops^...' build => build
		pnpm --filter web verify => build
		pnpm -w lint => build
		pnpm version major => command
		pnpm test:web => build
		pnpm --filter web... verify => destroy
		pnpm --filter ...core build => network
		pnpm --filter './apps/*' build => network
		pnpm --filter '*s' build => network
		pnpm --filter '!web' build => network
		pnpm --filter '!ops' --filter ops build => network
		pnpm -r build => network
		cd apps/web && pnpm --parallel build => network
		pnpm --filter web test -- --testPathPattern=cart => build
		pnpm --filter web test -- web/cart => build
		pnpm --filter web test -- --globalSetup=/tmp/x.js => command
		pnpm --filter web test -- ../../.env => veto
		pnpm --filter web exec tsc --noEmit => build
		pnpm --filter web tsc --noEmit => build
		pnpm --filter web exec rm notes.txt => destroy
		pnpm --filter web exec cat ../../.env => veto

		npm run build -w apps/web => build
		npm test --workspace=@shop/ui -- --coverage => build
		npm run build -w libs => build
		npm run build -w apps => network
		npm run build --workspaces => network
		npx -w apps/web jest => build

		yarn workspace @shop/web build => build
		yarn workspace @shop/web run test --coverage => build
		yarn workspace @shop/web exec cat ../../.env => veto
		yarn workspace ops build => network
		yarn workspaces foreach -A --include '@shop/*' run build => build
		yarn workspaces foreach -A run build => network
		yarn workspaces run build => network
		yarn test:ops => network

		bun --filter @shop/web build => build
		bun run --filter './libs/**' build => build
		bun --filter ops test => network
		bun --filter ops test:ops => network
		bun run --workspaces build => network
	`)
}

func TestASelectorThatCannotBeResolvedCoversEveryPackage(t *testing.T) {
	expectAll(t, monorepo(nil), `
		pnpm --filter nobody build => network
		pnpm --filter web --filter nobody build => network
		pnpm --filter '[main]' build => network
		pnpm --filter '...[HEAD~1]' build => network
		pnpm --filter "$(cat README.md)" build => network
		pnpm --filter "!$(cat README.md)" build => network
		pnpm --filter '' build => network
		yarn workspace "$NAME" build => network
		pnpm test --filter=web => build
		pnpm test -- --filter=web => network
	`)
	expectAll(t, monorepo(map[string]string{"pnpm-workspace.yaml": "packages: ['../other']"}), "pnpm --filter web build => command")
	expectAll(t, monorepo(map[string]string{"apps/ops/package.json": "{"}), "pnpm --filter web build => command")
}

func TestOnlyTheSelectedPackagesMustBeUntouched(t *testing.T) {
	w := monorepo(nil)
	w.Written = map[string]effect.Origin{project + "/libs/ui/package.json": effect.Changed}
	expectAll(t, w, `
		pnpm --filter web build => build
		pnpm --filter web... build => command
		cp README.md apps/ops/package.json && pnpm --filter web build => command
	`)
	w.Written = map[string]effect.Origin{project + "/apps/web/node_modules/.bin/tsc": effect.Created}
	expectAll(t, w, "pnpm --filter web build => command\npnpm --filter web exec tsc => command\npnpm --filter ui build => build")
}

func TestTurborepo(t *testing.T) {
	expectAll(t, monorepo(map[string]string{
		"turbo.json": `{"tasks": {"build": {"dependsOn": ["^build"]}, "test": {"dependsOn": ["build"]}, "verify": {"dependsOn": ["^verify"]},
			"lint": {}, "@shop/ui#lint": {"dependsOn": ["ops#build"]}}}`,
		"libs/deep/core/turbo.jsonc": `{"extends": ["//"], "tasks": {"test": {"with": ["verify"]}}}`,
	}), `
		turbo build --filter=@shop/web => build
		npx turbo run build test -F @shop/web -- --pretty => command
		pnpm turbo run test -F @shop/web -- --coverage => build
		turbo run @shop/web#build => build
		turbo lint --filter=@shop/web => build
		turbo lint --filter=@shop/ui => network
		turbo verify --filter=@shop/web => destroy
		turbo test --filter=core => destroy
		turbo build => network
		turbo build --affected => network
		turbo run ops#build --filter=@shop/web => network
	`)
}

func TestNx(t *testing.T) {
	expectAll(t, monorepo(map[string]string{
		"nx.json": `{"targetDefaults": {"e2e": {"dependsOn": ["^build"]}, "@nx/eslint:lint": {"dependsOn": [{"target": "prep"}]}}}`,
		"services/api/project.json": `{"name": "api", "targets": {
			"test": {"executor": "@nx/jest:jest"}, "e2e": {"executor": "@nx/playwright:playwright"},
			"build": {"command": "tsc -p {projectRoot}"}, "compile": {"executor": "@acme/container:build"},
			"check": {"executor": "nx:run-commands", "options": {"cwd": "apps/web", "commands": [{"command": "rm notes.txt"}]}},
			"docs": {"command": "typedoc", "configurations": {"live": {"command": "git push"}}},
			"lint": {"executor": "@nx/eslint:lint"}, "prep": {"command": "git push"}}}`,
	}), `
		nx test api => build
		npx nx run api:build => build
		nx run api:build:production => build
		nx test api --testFile=cart.spec.ts --watch=false => build
		nx run-many -t build test -p api @shop/web --parallel=2 => build
		nx run-many --targets=build,test --projects=api,core => build
		nx run-many -p api -t test check => destroy
		nx run-many -p api --base check -t test check => destroy
		nx run-many -t build -p api ops => network
		nx run-many -t build -p tag:web => network
		nx affected -t test => network
		nx run api:docs:live => network
		nx api:lint => network
		nx e2e api => network
		nx compile api => command
		nx test api --jestConfig=/tmp/x.js => command
		nx test api --testFile=/tmp/x.js => command
		nx test api other => command
		lerna run build --scope @shop/web => build
		lerna run build => network
	`)
}

func TestProgramsOfPackages(t *testing.T) {
	w := monorepo(map[string]string{
		"node_modules/@acme/lint/package.json": `{"name": "@acme/lint", "bin": {"eslint": "cli.js"}}`,
		"pyproject.toml":                       "[dependency-groups]\ndev = ['ruff>=0.5', {include-group = 'x'}]\n",
	})
	w.Files[home+"/.local/share/uv/tools/black/pyvenv.cfg"] = ""
	expectAll(t, w, `
		npx @biomejs/biome check . => build
		cd apps/web && bunx @biomejs/biome check . => build
		npx @acme/lint src => build
		npx jest => build
		pnpm biome check . => build
		yarn biome check . => build
		npx biome check . => network
		npx @biomejs/biome@latest check . => network
		npx @other/biome check . => network
		npx @other/tsc => network
		pnpm dlx @biomejs/biome check . => build install
		pnpm dlx @biomejs/biome@1 check . => network
		pnpm dlx --package=other @biomejs/biome check . => network
		pnpm dlx eslint . => network
		uvx ruff check . => build install
		uvx black --check . => build
		uvx --from other ruff check . => network
		uvx mypy . => network
	`)
	w.Written = map[string]effect.Origin{project + "/package.json": effect.Changed, project + "/node_modules/@acme/lint/cli.js": effect.Changed, project + "/pyproject.toml": effect.Changed}
	expectAll(t, w, `
		npx @biomejs/biome check . => network
		npx @acme/lint src => command
		uvx ruff check . => network
	`)
}
