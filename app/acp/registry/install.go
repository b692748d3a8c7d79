package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// receipt is the file in an installed version that holds its source. It is touched at each launch.
const receipt = "chaperone-source.json"

// unused is how long a replaced version is kept after its last launch, as it may still be running.
const unused = 14 * 24 * time.Hour

// current launches the version that the index names.
func (r Registry) current(ctx context.Context, e entry, src *source) (Launch, error) {
	if zeds := filepath.Join(r.zedAgents(), "npx", e.ID); src.Package != "" && hasPackage(zeds, src.Package) {
		return r.launch(zeds, src)
	}
	sum := sha256.Sum256([]byte(e.Version + "\n" + src.Package + "\n" + src.Archive))
	dir := filepath.Join(r.Dir, e.ID, fmt.Sprintf("%x", sum[:8]))
	if _, err := os.Stat(filepath.Join(dir, receipt)); err != nil {
		fmt.Fprintf(r.Log, "chaperone: installing %s %s in %s\n", e.ID, e.Version, dir)
		if err := r.install(ctx, src, dir); err != nil {
			return Launch{}, fmt.Errorf("install %s %s: %w", e.ID, e.Version, err)
		}
	}
	_ = os.Chtimes(filepath.Join(dir, receipt), time.Time{}, time.Now()) // it only orders the versions
	prune(dir)
	return r.launch(dir, src)
}

// install fills a folder beside dir and then renames it, so that dir is whole or absent, even with two launches at once.
func (r Registry) install(ctx context.Context, src *source, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(filepath.Dir(dir), "partial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	ctx, cancel := context.WithTimeout(ctx, 20*time.Minute)
	defer cancel()
	if src.Package != "" {
		err = r.installPackage(ctx, src.Package, temp)
	} else {
		err = r.installArchive(ctx, src, temp)
	}
	if err != nil {
		return err
	}
	if _, err := r.launch(temp, src); err != nil {
		return err
	}
	data, err := json.Marshal(src)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(temp, receipt), data, 0o600); err != nil {
		return err
	}
	if err := os.Rename(temp, dir); err != nil {
		if _, missing := os.Stat(filepath.Join(dir, receipt)); missing != nil {
			return err
		}
	}
	return nil
}

// lastUsed is when a version was launched or, if its install never finished, begun.
func lastUsed(dir string) time.Time {
	for _, path := range []string{filepath.Join(dir, receipt), dir} {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

// prune removes the versions beside keep that have not been used for long.
func prune(keep string) {
	for _, dir := range folders(filepath.Dir(keep)) {
		if dir != keep && time.Since(lastUsed(dir)) > unused {
			os.RemoveAll(dir)
		}
	}
}

// folders lists the folders in dir, the last used first.
func folders(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var dirs []string
	for _, e := range entries {
		if e.IsDir() {
			dirs = append(dirs, filepath.Join(dir, e.Name()))
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return lastUsed(b).Compare(lastUsed(a)) })
	return dirs
}

// earlier launches a version that Chaperone installed or, if the agent's source is known, one that Zed did.
func (r Registry) earlier(id string, src *source) (Launch, bool) {
	for _, dir := range folders(filepath.Join(r.Dir, id)) {
		var old source
		if data, err := os.ReadFile(filepath.Join(dir, receipt)); err == nil && json.Unmarshal(data, &old) == nil {
			if launch, err := r.launch(dir, &old); err == nil {
				return launch, true
			}
		}
	}
	if src == nil {
		return Launch{}, false
	}
	for _, dir := range append(folders(filepath.Join(r.zedAgents(), id)), filepath.Join(r.zedAgents(), "npx", id)) {
		if launch, err := r.launch(dir, src); err == nil {
			return launch, true
		}
	}
	return Launch{}, false
}

// launch finds the program in an installed version. What the user has set beats the registry's variables.
func (r Registry) launch(dir string, src *source) (Launch, error) {
	launch := Launch{Args: src.Args}
	for _, name := range slices.Sorted(maps.Keys(src.Env)) {
		if _, set := os.LookupEnv(name); !set {
			launch.Env = append(launch.Env, name+"="+src.Env[name])
		}
	}
	if src.Package == "" && src.Cmd != "node" {
		launch.Program = []string{filepath.Join(dir, src.Cmd)}
		if !filepath.IsLocal(src.Cmd) {
			return launch, fmt.Errorf("the command %q is outside the agent's folder", src.Cmd)
		}
		_, err := os.Stat(launch.Program[0])
		return launch, err
	}
	node, err := r.node()
	if err != nil {
		return launch, err
	}
	launch.Env = append(launch.Env, pathWith(node))
	if src.Package == "" {
		launch.Program = []string{node}
		return launch, nil
	}
	launch.Program, err = packageProgram(node, dir, src.Package)
	return launch, err
}
