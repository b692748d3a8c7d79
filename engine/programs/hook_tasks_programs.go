package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"chaperone/engine/programs/catalog"
	"chaperone/engine/programs/recipe"
	"chaperone/engine/shell"
)

// packagePrograms are the programs of common packages that have another name than the package.
var packagePrograms = map[string]string{
	"typescript": "tsc", "@typescript/native-preview": "tsgo", "@biomejs/biome": "biome", "@playwright/test": "playwright",
	"@angular/cli": "ng", "@nestjs/cli": "nest", "@sveltejs/kit": "svelte-kit", "@vue/cli-service": "vue-cli-service",
	"@swc/cli": "swc", "@babel/cli": "babel", "@docusaurus/core": "docusaurus", "@remix-run/dev": "remix", "@tauri-apps/cli": "tauri",
	"markdownlint-cli": "markdownlint", "webpack-cli": "webpack", "@commitlint/cli": "commitlint", "@changesets/cli": "changeset",
}

// npxHook opens npx and its like. A package that the project does not have is downloaded first.
func npxHook(c *call) {
	command := c.take()
	if len(command) == 0 {
		c.becomes(shell.Command, "")
		return
	}
	name, dirs, start := command[0].Text, c.packageFolders(), c.st.Dir
	pkg, versioned := withoutVersion(name)
	program := pkg
	for _, c.st.Dir = range dirs {
		if found := c.packageProgram(pkg); found != "" && !versioned {
			program = found
		} else if pkg == "only-allow" && !versioned && c.Vouches() && c.isRecipesOwn(command[0]) && len(command) == 2 {
			// Many projects start their installs with this check of the package manager.
			c.becomes(c.Is|shell.Install, "checks the package manager")
			c.st.Dir = start
			return
		} else if !c.has("--no-install") || versioned {
			c.becomes(c.Is|shell.Network|shell.Command, "downloads and runs "+shell.Brief(name))
			program = cmp.Or(packagePrograms[pkg], pkg)
		}
	}
	c.st.Dir = start
	c.runIn(dirs, append([]shell.Word{command[0].With(program)}, command[1:]...))
}

func withoutVersion(name string) (pkg string, versioned bool) {
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		return name[:at], true
	}
	return name, false
}

// packageProgram gives the program that npx runs for a name, if the project has installed or chosen it, or "".
func (c *call) packageProgram(name string) string {
	scope, bare, scoped := strings.Cut(name, "/")
	if !shell.ConsistsOf(name, "-_") && (!scoped || !strings.HasPrefix(scope, "@") || !shell.ConsistsOf(scope[1:]+bare, "-_")) {
		return ""
	}
	if !scoped && c.nearestWith("node_modules/.bin/"+name) != "" {
		return name
	}
	if manifest := "node_modules/" + name + "/package.json"; c.nearestWith(manifest) != "" {
		manifest = c.nearestWith(manifest) + "/" + manifest
		text, _ := c.Content(manifest)
		if program := cmp.Or(recipe.ProgramOf(text), packagePrograms[name]); shell.ConsistsOf(program, "-_") && c.trust(path.Dir(manifest), "the package") {
			return program
		}
		return ""
	}
	// A package that is declared would be fetched, but it is the tool that the project has chosen. The program's
	// name alone may be that of a stranger's package, which is known not to be so for tsc and playwright.
	program := packagePrograms[name]
	if c.declares(name) || name == "tsc" && c.declares("typescript") || name == "playwright" && c.declares("@playwright/test") ||
		program != "" && c.nearestWith("node_modules/.bin/"+program) != "" {
		if program == "" && !scoped {
			return name
		}
		return program
	}
	return ""
}

// hasProgram reports whether a package of the project brings a program of that name.
func (c *call) hasProgram(name string) bool {
	if !shell.ConsistsOf(name, "-_") {
		return false
	}
	if c.nearestWith("node_modules/.bin/"+name) != "" || c.declares(name) {
		return true
	}
	for pkg, program := range packagePrograms {
		if program == name && c.declares(pkg) {
			return true
		}
	}
	return false
}

// declares reports whether a package.json that is not the agent's work lists a package: one in or above the working
// folder, or else any in the workspace.
func (c *call) declares(name string) bool {
	dir := c.nearest(func(dir string) bool {
		text, ok := c.Content(dir + "/package.json")
		return ok && recipe.DependsOn(text, name)
	})
	if dir == "" && c.InProject(c.st.Dir) {
		ws := c.openWorkspace()
		if m, ok := ws.Declares(name); ok && ws.Unclear == "" {
			dir = path.Join(ws.root, m.Dir)
		}
	}
	return dir != "" && c.trust(dir+"/package.json", "the list of packages")
}

// downloadRunHook opens pnpm dlx, yarn dlx and uvx, which fetch a tool even if the project has it.
// That is an install for a tool that the project declares, and nothing for one that uv has installed.
func downloadRunHook(c *call) {
	command := c.take()
	if len(command) == 0 {
		return
	}
	pkg, versioned := withoutVersion(command[0].Text)
	program, eco := cmp.Or(packagePrograms[pkg], pkg), c.ecosystem()
	plain := !versioned && !c.strange && command[0].Known()
	if plain && eco == &node {
		plain = c.declares(pkg)
	} else if plain = plain && shell.ConsistsOf(pkg, "-_") && findProgram(pkg) != nil; plain {
		if tool := c.Env.Home + "/.local/share/uv/tools/" + pkg; c.Exists(tool) && c.trust(tool, "the program") && c.whyRedirected() == "" {
			c.becomes(shell.Wrapper, "")
			c.run(command)
			return
		}
		plain = c.nearest(func(dir string) bool {
			text, _ := c.Content(dir + "/pyproject.toml")
			return recipe.PythonDependsOn(text, pkg)
		}) != ""
	}
	if plain {
		c.Is = shell.Network
		c.fetchesDeclared(eco, nil, "installs and runs "+shell.Brief(pkg))
	}
	c.run(append([]shell.Word{command[0].With(program)}, command[1:]...))
}

// uvRunHook covers "uv run -m pytest", and the project that --project names.
func uvRunHook(c *call) {
	for _, w := range c.values("--project") {
		c.work(w)
	}
	if c.has("-m") {
		c.operands = slices.Concat([]shell.Word{shell.Literal("python"), shell.Literal("-m")}, c.operands)
	}
}

// installStepHook covers what projects run after an install to set up their own tools, such as git's hooks.
func installStepHook(c *call) {
	ordinary := func(w shell.Word) bool { return w.Known() && catalog.Words("install-step-words").Has(w.Text) }
	if len(c.Recipes) > 0 && !c.strange && !slices.ContainsFunc(c.operands, func(w shell.Word) bool { return !ordinary(w) }) {
		c.take()
		c.becomes(shell.Build, "sets up the project's tools")
	}
}
