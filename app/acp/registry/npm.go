package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/settingswatch/proxy"
)

// minNode is the oldest major version of Node on which all the agents run.
const minNode = 22

// node finds a Node that is new enough, on the PATH or in Zed's data. Failing that, any will do.
func (r Registry) node() (string, error) {
	var found []string
	if node, err := exec.LookPath("node"); err == nil {
		found = append(found, node)
	}
	for _, dir := range folders(filepath.Join(r.ZedData, "node")) {
		for _, node := range []string{filepath.Join(dir, "bin", "node"), filepath.Join(dir, "node.exe")} {
			if _, err := os.Stat(node); err == nil {
				found = append(found, node)
			}
		}
	}
	if len(found) == 0 {
		return "", fmt.Errorf("this agent needs Node %d or later: install it", minNode)
	}
	return found[max(0, slices.IndexFunc(found, newEnough))], nil
}

func newEnough(node string) bool {
	version, _ := exec.Command(node, "--version").Output()
	major, _, _ := strings.Cut(strings.TrimPrefix(string(version), "v"), ".")
	n, _ := strconv.Atoi(major)
	return n >= minNode
}

// pathWith is the PATH entry under which "node" is that one.
func pathWith(node string) string {
	if first, _ := exec.LookPath("node"); first == node {
		return "PATH=" + os.Getenv("PATH")
	}
	return "PATH=" + filepath.Dir(node) + string(os.PathListSeparator) + os.Getenv("PATH")
}

func (r Registry) installPackage(ctx context.Context, spec, dir string) error {
	node, err := r.node()
	if err != nil {
		return err
	}
	npm, err := exec.LookPath(filepath.Join(filepath.Dir(node), "npm"))
	if err != nil {
		if npm, err = exec.LookPath("npm"); err != nil {
			return errors.New("this agent needs npm: install it")
		}
	}
	cmd := exec.CommandContext(ctx, npm, "install", "--prefix", dir, "--no-audit", "--no-fund", "--save-exact", "--", spec)
	// Not in the project, whose .npmrc could name another registry.
	cmd.Dir, cmd.Env = dir, append(os.Environ(), pathWith(node))
	// npm reads NO_PROXY by itself.
	if chosen := proxy.Choose(r.Proxy, os.LookupEnv); chosen.URL != "" {
		cmd.Env = append(cmd.Env, "npm_config_proxy="+chosen.URL, "npm_config_https_proxy="+chosen.URL)
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("npm: %w: %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

// splitSpec splits "@scope/name@1.2.3".
func splitSpec(spec string) (name, version string) {
	if at := strings.LastIndex(spec, "@"); at > 0 {
		return spec[:at], spec[at+1:]
	}
	return spec, ""
}

// hasPackage reports whether exactly that version is installed in dir.
func hasPackage(dir, spec string) bool {
	name, version := splitSpec(spec)
	manifest, _ := os.ReadFile(filepath.Join(dir, "node_modules", name, "package.json"))
	return version != "" && gjson.GetBytes(manifest, "version").Str == version
}

// packageProgram gives a package's only program, or the one that has its name, as npx does.
func packageProgram(node, dir, spec string) ([]string, error) {
	name, _ := splitSpec(spec)
	dir = filepath.Join(dir, "node_modules", name)
	manifest, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return nil, err
	}
	bin := gjson.GetBytes(manifest, "bin")
	if programs := bin.Map(); len(programs) == 1 {
		bin = bin.Get("*")
	} else if bin.IsObject() {
		bin = programs[path.Base(name)]
	}
	if bin.Str == "" {
		return nil, fmt.Errorf("the package %s names no program", name)
	}
	program := filepath.Join(dir, bin.Str)
	if _, err := os.Stat(program); err != nil {
		return nil, err
	}
	if ext := filepath.Ext(program); slices.Contains([]string{".js", ".mjs", ".cjs"}, ext) || runtime.GOOS == "windows" && ext != ".exe" {
		return []string{node, program}, nil
	}
	return []string{program}, nil
}
