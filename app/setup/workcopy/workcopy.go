// Package workcopy gives an agent a copy of a project to work in: a git worktree
// on a branch of its own. It also brings the work back, and removes the copy.
// The engine protects the main checkout of any workspace that is such a copy,
// so nothing here touches the policy.
package workcopy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// listed bounds the names in a [Files].
const listed = 12

// Plan is a copy that has not been made yet.
type Plan struct {
	// Original is the working tree that is copied, and From its branch, or its commit if it has none.
	Original string `json:"original"`
	From     string `json:"from"`
	// Branch and Path are the copy's.
	Branch string `json:"branch"`
	Path   string `json:"path"`
	// Obstacle says why the copy cannot have this name.
	Obstacle string `json:"obstacle,omitempty"`

	// The copy holds the last commit, and so lacks all these.
	Uncommitted Files `json:"uncommitted"`
	Untracked   Files `json:"untracked"`
	Ignored     Files `json:"ignored"`
	Submodules  Files `json:"submodules"`
}

// Files is a number of files and folders, with the names of the first few.
type Files struct {
	Count int      `json:"count"`
	Names []string `json:"names"`
}

func filesOf(names []string) (files Files) {
	for _, name := range names {
		files.add(name)
	}
	return files
}

func (f *Files) add(name string) {
	if f.Count++; f.Count <= listed {
		f.Names = append(f.Names, name)
	}
}

// Prepare works out a copy of the repository around folder, beside that
// repository. With no branch name it picks a free one.
func Prepare(ctx context.Context, folder, branch string) (Plan, error) {
	root, err := git(ctx, folder, "rev-parse", "--show-toplevel")
	if err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			err = fmt.Errorf("%s is not in a git repository: run git init there and commit the files first", folder)
		}
		return Plan{}, err
	}
	p := Plan{Original: filepath.FromSlash(root)}
	// The engine protects only the main checkout, and so would not protect this one.
	if main, err := Original(ctx, root); err == nil && main != p.Original && exists(filepath.Join(main, ".git")) {
		return Plan{}, fmt.Errorf("this is itself a copy: choose its original, %s", main)
	}
	if p.From, err = git(ctx, root, "rev-parse", "--short", "--verify", "HEAD"); err != nil {
		return Plan{}, fmt.Errorf("%s has no commit yet, so a copy would be empty: commit the files first", p.Original)
	}
	if current, err := git(ctx, root, "branch", "--show-current"); err == nil && current != "" {
		p.From = current
	}
	taken, err := branches(ctx, root)
	if err != nil {
		return Plan{}, err
	}
	if branch = strings.TrimSpace(branch); branch != "" {
		p.name(branch, taken)
		if _, err := git(ctx, root, "check-ref-format", "refs/heads/"+branch); err != nil || branch == "HEAD" || branch == "@" || branch[0] == '-' {
			p.Obstacle = "A branch cannot have this name. Use letters, digits and dashes."
		}
	} else {
		p.name("agent", taken)
		for n := 2; p.Obstacle != ""; n++ {
			p.name("agent-"+strconv.Itoa(n), taken)
		}
	}
	return p, p.findLeftOut(ctx)
}

func branches(ctx context.Context, folder string) ([]string, error) {
	names, err := git(ctx, folder, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	return lines(names), err
}

// folderFor gives the path of the copy that is made with a branch.
func folderFor(original, branch string) string {
	return original + "-" + strings.ReplaceAll(branch, "/", "-")
}

func (p *Plan) name(branch string, taken []string) {
	p.Branch, p.Obstacle = branch, ""
	p.Path = folderFor(p.Original, branch)
	if exists(p.Path) {
		p.Obstacle = fmt.Sprintf("The folder %s exists already. Choose another name.", filepath.Base(p.Path))
	}
	for _, other := range taken {
		// Branches are files: "a" and "a/b" cannot both exist.
		if strings.HasPrefix(other+"/", branch+"/") || strings.HasPrefix(branch, other+"/") {
			p.Obstacle = fmt.Sprintf("The branch %s exists already. Choose another name.", other)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (p *Plan) findLeftOut(ctx context.Context) error {
	original, err := openCheckout(ctx, p.Original)
	if err != nil {
		return err
	}
	status, err := original.status(ctx, "--ignored")
	if err != nil {
		return err
	}
	for _, line := range status {
		switch state, name := line[:2], line[3:]; state {
		case "??":
			p.Untracked.add(name)
		case "!!":
			p.Ignored.add(name)
		default:
			p.Uncommitted.add(name)
		}
	}
	// This fails where there are no submodules.
	modules, _ := git(ctx, p.Original, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for entry := range strings.SplitSeq(modules, "\x00") {
		if _, path, ok := strings.Cut(entry, "\n"); ok {
			p.Submodules.add(path)
		}
	}
	return nil
}

// Make makes the copy. It changes no file of the original.
func (p Plan) Make(ctx context.Context) (Copy, error) {
	if p.Obstacle != "" {
		return Copy{}, errors.New(p.Obstacle)
	}
	// A checkout that is cut short would leave half a copy.
	ctx = context.WithoutCancel(ctx)
	if _, err := git(ctx, p.Original, "branch", "--no-track", "--", p.Branch, "HEAD"); err != nil {
		return Copy{}, err
	}
	// The checkout is made as the user's own would be, with their filters and whatever those download.
	if _, err := runGit(ctx, p.Original, nil, "", []string{"worktree", "add", "--quiet", "--", p.Path, p.Branch}); err != nil {
		// Git keeps the branch if the copy is there and only a hook failed.
		_, _ = git(ctx, p.Original, "branch", "--delete", "--", p.Branch)
		return Copy{}, err
	}
	// Without the note, git's own logs mostly tell.
	if state, err := git(ctx, p.Path, "rev-parse", "--absolute-git-dir"); err == nil {
		_ = os.WriteFile(filepath.Join(state, sourceNote), []byte(p.From), 0o666)
	}
	return Copy{Original: p.Original, Path: p.Path, Branch: p.Branch}, nil
}
