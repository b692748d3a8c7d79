package effect

import (
	"path"
	"strings"
)

// Output says how surely a name marks what a build or an install makes.
type Output int

// The degrees of certainty.
const (
	NotOutput   Output = iota
	MaybeOutput        // people use the name too, so it counts only where git ignores it
	SureOutput         // only tools use the name
)

var outputNames = map[string]Output{
	"node_modules": SureOutput, "__pycache__": SureOutput, ".pytest_cache": SureOutput,
	".mypy_cache": SureOutput, ".ruff_cache": SureOutput, ".tox": SureOutput, ".nox": SureOutput,
	".next": SureOutput, ".nuxt": SureOutput, ".svelte-kit": SureOutput, ".turbo": SureOutput,
	".parcel-cache": SureOutput, ".nyc_output": SureOutput, ".eslintcache": SureOutput,
	".dart_tool": SureOutput, ".zig-cache": SureOutput, "CMakeFiles": SureOutput,
	".DS_Store": SureOutput, ".coverage": SureOutput,

	"target": MaybeOutput, "dist": MaybeOutput, "build": MaybeOutput, "_build": MaybeOutput,
	"out": MaybeOutput, "bin": MaybeOutput, "obj": MaybeOutput, "coverage": MaybeOutput,
	"htmlcov": MaybeOutput, "vendor": MaybeOutput, ".venv": MaybeOutput, "venv": MaybeOutput,
	".gradle": MaybeOutput, ".cache": MaybeOutput, ".build": MaybeOutput, "zig-out": MaybeOutput,
	"Pods": MaybeOutput, "DerivedData": MaybeOutput, "test-results": MaybeOutput,
	"playwright-report": MaybeOutput, "_site": MaybeOutput,
}

var outputExtensions = map[string]Output{
	".pyc": SureOutput, ".tsbuildinfo": SureOutput, ".egg-info": SureOutput,
	".o": MaybeOutput, ".a": MaybeOutput, ".so": MaybeOutput, ".dylib": MaybeOutput,
	".dll": MaybeOutput, ".exe": MaybeOutput, ".class": MaybeOutput, ".test": MaybeOutput,
	".out": MaybeOutput, ".prof": MaybeOutput, ".map": MaybeOutput,
}

// OutputOf judges a path, given relative to its project, by the names in it.
func OutputOf(rel string) Output {
	best := NotOutput
	for name := range strings.SplitSeq(rel, "/") {
		best = max(best, outputNames[name], outputExtensions[path.Ext(name)])
	}
	return best
}
