package effect

import (
	"path"
	"strings"
)

// Output says how surely a name marks what a build or an install makes.
type Output int

// The degrees of certainty.
const (
	NotOutput     Output = iota
	OutputIfBuilt        // an extension that results and data have too, so the content decides
	MaybeOutput          // people use the name too, so it counts only where git ignores it
	SureOutput           // only tools use the name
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
	".pyc": SureOutput, ".tsbuildinfo": SureOutput,
	".o": OutputIfBuilt, ".a": OutputIfBuilt, ".so": OutputIfBuilt, ".dylib": OutputIfBuilt,
	".dll": OutputIfBuilt, ".exe": OutputIfBuilt, ".class": OutputIfBuilt, ".test": OutputIfBuilt,
	".out": OutputIfBuilt, ".prof": OutputIfBuilt, ".map": OutputIfBuilt,
}

// OutputOf judges a path, given relative to its project, by the names in it.
func OutputOf(rel string) Output {
	best := NotOutput
	for name := range strings.SplitSeq(rel, "/") {
		if best = max(best, outputNames[name]); path.Ext(name) == ".egg-info" {
			return SureOutput
		}
	}
	return max(best, outputExtensions[path.Ext(rel)])
}

// IsPackageFolder reports whether a name is that of a folder of downloaded packages.
// They are large, and their sample keys and .env files are nobody's secrets.
func IsPackageFolder(name string) bool { return name == "node_modules" || name == "site-packages" }
