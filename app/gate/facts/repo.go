package facts

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"chaperone/engine/effect"
)

// repository is a working tree. Its layout is read from its files, which is
// much quicker than asking git.
type repository struct {
	root string
	// gitDir holds this tree's HEAD and index; commonDir holds what all trees share.
	gitDir, commonDir string
}

// repository returns nil outside any working tree.
func (v *view) repository(dir string) *repository {
	if repo, ok := v.repos[dir]; ok {
		return repo
	}
	var repo *repository
	dotGit := child(dir, ".git")
	switch entry := v.Stat(dotGit); {
	case entry.Dir:
		repo = &repository{dir, dotGit, dotGit}
	case entry.Exists:
		if target, ok := strings.CutPrefix(v.line(dotGit), "gitdir: "); ok {
			gitDir := v.relativeTo(dir, target)
			repo = &repository{dir, gitDir, gitDir}
			if common := v.line(gitDir + "/commondir"); common != "" {
				repo.commonDir = v.relativeTo(gitDir, common)
			}
		}
	case strings.LastIndexByte(dir, '/') > 0:
		repo = v.repository(path.Dir(dir))
	}
	if v.repos == nil {
		v.repos = map[string]*repository{}
	}
	v.repos[dir] = repo
	return repo
}

func (v *view) line(file string) string {
	content, _ := v.ReadFile(file)
	return strings.TrimSpace(content)
}

func (v *view) relativeTo(dir, name string) string {
	if name = filepath.ToSlash(name); !effect.IsAbs(name) {
		name = child(dir, name)
	}
	return v.Resolve(name)
}

func (v *view) Repo(dir string) effect.Repo {
	repo := v.repository(v.Resolve(dir))
	if repo == nil {
		return effect.Repo{}
	}
	config, head := repo.commonDir+"/config", repo.gitDir+"/HEAD"
	found, _ := v.disk.repos.get(repo.root, stampOf(config, head), func() (effect.Repo, bool) {
		// Not "git remote -v", whose answer also depends on files that are not stamped.
		out, ok := repo.git("config", "--file", filepath.FromSlash(config), "--null", "--get-regexp", `^remote\..*\.url$`)
		found := effect.Repo{Root: repo.root, Config: config, Remotes: parseRemotes(out)}
		if branch, onBranch := strings.CutPrefix(v.line(head), "ref: refs/heads/"); onBranch && branch != ".invalid" {
			found.Branch = branch
		}
		return found, ok
	})
	// The worktrees of a bare repository have no main checkout.
	if repo.gitDir != repo.commonDir && path.Base(repo.commonDir) == ".git" {
		found.Main = path.Dir(repo.commonDir)
	}
	return found
}

// parseRemotes leaves the user name and password out of each address.
func parseRemotes(out string) map[string]string {
	remotes := map[string]string{}
	for entry := range strings.SplitSeq(out, "\x00") {
		key, address, ok := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url")
		if _, seen := remotes[name]; !ok || seen {
			continue
		}
		if strings.Contains(address, "://") {
			u, err := url.Parse(address)
			if err != nil {
				continue
			}
			u.User, u.RawQuery = nil, ""
			address = u.String()
		}
		remotes[name] = address
	}
	return remotes
}

// Ignored is false for a tracked file, whatever the patterns say.
func (v *view) Ignored(p string) bool {
	repo := v.repository(path.Dir(p))
	if repo == nil {
		return false
	}
	inputs := []string{repo.gitDir + "/index", repo.commonDir + "/info/exclude", repo.commonDir + "/config"}
	for dir := path.Dir(p); effect.Within(dir, repo.root) && dir != "/"; dir = path.Dir(dir) {
		inputs = append(inputs, dir+"/.gitignore")
	}
	rel, _ := effect.Below(p, repo.root)
	key := p
	if v.Stat(p).Dir {
		key += "/" // a pattern such as "build/" matches only a folder
	}
	ignored, _ := v.disk.ignored.get(key, stampOf(inputs...), func() (bool, bool) {
		out, ok := repo.git("check-ignore", "--", "./"+rel)
		return out != "", ok
	})
	return ignored
}

// committed maps each file at or beneath p in the last commit to the hash of its content.
func (v *view) committed(repo *repository, p string) map[string]string {
	ref, _ := strings.CutPrefix(v.line(repo.gitDir+"/HEAD"), "ref: ")
	now := stampOf(repo.gitDir+"/HEAD", repo.commonDir+"/"+ref, repo.commonDir+"/packed-refs", repo.commonDir+"/reftable", repo.gitDir+"/reftable")
	rel, _ := effect.Below(p, repo.root)
	files, _ := v.disk.committed.get(p, now, func() (map[string]string, bool) {
		out, ok := repo.git("--literal-pathspecs", "ls-tree", "-r", "-z", "HEAD", "--", "./"+rel)
		files := map[string]string{}
		for entry := range strings.SplitSeq(out, "\x00") {
			if about, name, found := strings.Cut(entry, "\t"); found {
				files[child(repo.root, name)] = about[strings.LastIndexByte(about, ' ')+1:]
			}
		}
		return files, ok
	})
	return files
}

// git runs a read-only git command. Only commands that start no hook, filter or
// monitor are used, because the agent may have written the repository's configuration.
func (r *repository) git(args ...string) (string, bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "-c", "protocol.allow=never"}, args...)...)
	cmd.Dir = filepath.FromSlash(r.root)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "GIT_") }),
		"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1")
	hideWindow(cmd)
	out, err := cmd.Output()
	// Git exits with 1 for "no", and with 128 for a repository without commits.
	var exit *exec.ExitError
	return string(out), err == nil || errors.As(err, &exit) && exit.ExitCode() > 0
}
