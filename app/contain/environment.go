package contain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/mask"
)

var (
	credentialVariable = pattern(`(?i)(?:^|_)(?:keys?|apikey|pass|pw|pat|auth|dsn|jwt|cookie|webhook)(?:$|_)|` +
		`token(?:$|_)|secret|passw(?:or)?d|passphrase|credential|_pwd$`)
	// A tight command reaches no proxy, and would try one for its own server.
	proxyVariable = pattern(`(?i)^(?:https?|all)_proxy$`)
)

// environment gives a contained command's variables, from those that it would have had.
func environment(t terms, l layout, inherited []string) []string {
	env := slices.Clone(inherited)
	if t.Level == effect.Tight {
		env = slices.DeleteFunc(env, func(entry string) bool {
			name, value, _ := strings.Cut(entry, "=")
			// Git refuses to start if one of its numbered settings is missing.
			named := credentialVariable().MatchString(name) && !strings.HasPrefix(name, "GIT_CONFIG_KEY_")
			return named || proxyVariable().MatchString(name) || mask.Text(value) != value
		})
	}
	preset := func(name, value string) {
		if !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
			env = append(env, name+"="+value)
		}
	}
	// npm's note of its last look for an update is thrown away, so it would look and nag each time.
	preset("npm_config_update_notifier", "false")
	// No hard link crosses from a cache to the project. uv would warn of that, and pnpm start a store in the project.
	for _, p := range l.places {
		switch {
		case p.cache == "":
		case p.name == "uv":
			preset("UV_LINK_MODE", "copy")
		case p.name == "store" && usesPnpm():
			preset("pnpm_config_store_dir", p.path)
			preset("npm_config_store_dir", p.path)
		}
	}
	return env
}

// usesPnpm keeps pnpm's setting from other projects, where npm would warn of it.
func usesPnpm() bool {
	if slices.ContainsFunc(os.Args, func(arg string) bool { return strings.Contains(arg, "pnpm") }) {
		return true
	}
	dir, _ := os.Getwd()
	for ; len(dir) > 1; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "pnpm-lock.yaml")); err == nil {
			return true
		}
	}
	return false
}

// furtherPlaces gives what this run adds to its enclosure. The command's own
// variables count only towards what is read-only or thrown away.
func furtherPlaces(t terms, self string) []place {
	all := []place{locate(self, readOnly), locate(t.Sandbox, readOnly)}
	path := filepath.SplitList(os.Getenv("PATH"))
	if t.Level == effect.Tight {
		// A program planted in .venv/bin would be what the next plain `ls` runs.
		open := make([]place, len(t.Writable))
		for i, dir := range t.Writable {
			open[i] = locate(dir, writable)
		}
		for _, dir := range path {
			p := locate(dir, readOnly)
			if above := over(open, p.path); filepath.IsAbs(dir) && p.exists() && above.access == writable && above.path != p.path &&
				!slices.ContainsFunc(t.Hidden, func(h string) bool { return strings.HasPrefix(p.path, h) }) {
				all = append(all, p)
			}
		}
	}
	installed := map[string]bool{}
	isInstalled := func(tool string) bool {
		if _, known := installed[tool]; !known {
			dirs := path
			if strings.HasPrefix(tool, "./") {
				dirs = append([]string{"."}, t.Writable...)
			}
			installed[tool] = slices.ContainsFunc(dirs, func(dir string) bool { return exists(filepath.Join(dir, tool)) })
		}
		return installed[tool]
	}
	for _, c := range t.Caches {
		if moved := os.Getenv(c.Variable); filepath.IsAbs(moved) && filepath.Clean(moved) != c.Path {
			if p := locate(moved, throwAway); p.dir && p.path != "/" {
				p.cache = passing
				all = append(all, p)
			}
		}
		if !exists(c.Path) && (!slices.ContainsFunc(c.Tools, isInstalled) || os.MkdirAll(c.Path, 0o755) != nil) {
			continue
		}
		p := locate(c.Path, throwAway)
		p.cache = c.Kind
		switch {
		case c.Kind == private:
			p.access = blank
		case c.Kind != passing && t.Level == effect.Loose && canWrite(p.path):
			p.access = writable
		case !p.dir:
			continue
		}
		all = append(all, p)
	}
	return all
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
