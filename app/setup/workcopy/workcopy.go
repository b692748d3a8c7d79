// Package workcopy gives an agent a copy of a project to work in: a git worktree
// on a branch of its own. The engine protects the main checkout of any workspace
// that is such a copy, so nothing here touches the policy.
package workcopy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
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
	branches, err := git(ctx, root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	if err != nil {
		return Plan{}, err
	}
	taken := strings.Split(branches, "\n")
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

func (p *Plan) name(branch string, taken []string) {
	p.Branch, p.Obstacle = branch, ""
	p.Path = p.Original + "-" + strings.ReplaceAll(branch, "/", "-")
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
	status, err := git(ctx, p.Original, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored")
	if err != nil {
		return err
	}
	for line := range strings.FieldsFuncSeq(status, func(r rune) bool { return r == 0 }) {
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
	if _, err := git(ctx, p.Original, "worktree", "add", "--quiet", "--", p.Path, p.Branch); err != nil {
		// Git keeps the branch if the copy is there and only a hook failed.
		_, _ = git(ctx, p.Original, "branch", "--delete", "--", p.Branch)
		return Copy{}, err
	}
	made := Copy{Original: p.Original, Path: p.Path, Branch: p.Branch}
	made.BringBack = made.steps()
	return made, nil
}

// Copy is a linked worktree.
type Copy struct {
	// Original is the main checkout.
	Original string `json:"original"`
	Path     string `json:"path"`
	// Branch is empty on a detached head.
	Branch string `json:"branch"`
	// Commits counts those that the original lacks, and Changes the files that are not committed.
	Commits int `json:"commits"`
	Changes int `json:"changes"`
	// BringBack holds the steps that take the work to the original, and then remove the copy.
	BringBack []Step `json:"bring_back"`
}

// Step is a command for the user to run.
type Step struct {
	Purpose string `json:"purpose"`
	Command string `json:"command"`
}

// Original returns the main checkout of the repository around folder.
func Original(ctx context.Context, folder string) (string, error) {
	trees, err := worktrees(ctx, folder)
	if err != nil {
		return "", err
	}
	return trees[0]["worktree"], nil
}

// worktrees returns the attributes of each working tree, the main one first.
func worktrees(ctx context.Context, folder string) ([]map[string]string, error) {
	list, err := git(ctx, folder, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	var trees []map[string]string
	for block := range strings.SplitSeq(strings.TrimRight(list, "\n"), "\n\n") {
		tree := map[string]string{}
		for line := range strings.SplitSeq(block, "\n") {
			key, value, _ := strings.Cut(line, " ")
			tree[key] = value
		}
		tree["worktree"] = filepath.FromSlash(tree["worktree"])
		trees = append(trees, tree)
	}
	return trees, nil
}

// List returns the copies of the repository around folder, whoever made them.
func List(ctx context.Context, folder string) ([]Copy, error) {
	trees, err := worktrees(ctx, folder)
	if err != nil {
		return nil, err
	}
	if _, bare := trees[0]["bare"]; bare {
		return nil, nil
	}
	var copies []Copy
	for _, tree := range trees[1:] {
		c := Copy{Original: trees[0]["worktree"], Path: tree["worktree"], Branch: strings.TrimPrefix(tree["branch"], "refs/heads/")}
		status, err := git(ctx, c.Path, "status", "--porcelain", "--untracked-files=normal")
		if err != nil {
			continue // its folder was deleted, or lies on a disk that is away
		}
		if status != "" {
			c.Changes = strings.Count(status, "\n") + 1
		}
		if ahead, err := git(ctx, c.Original, "rev-list", "--count", "HEAD.."+tree["HEAD"]); err == nil {
			c.Commits, _ = strconv.Atoi(ahead)
		}
		c.BringBack = c.steps()
		copies = append(copies, c)
	}
	return copies, ctx.Err()
}

// steps never force: git refuses the last one while a commit or a change would be lost.
func (c Copy) steps() []Step {
	inCopy, inOriginal := "git -C "+quote(c.Path), "git -C "+quote(c.Original)
	work, remove := quote(c.Branch), inOriginal+" worktree remove "+quote(c.Path)
	if c.Branch == "" {
		work = `"$(` + inCopy + ` rev-parse HEAD)"`
	} else {
		remove += "\n" + inOriginal + " branch -d " + work
	}
	return []Step{
		{"Commit what you want to keep in the copy.", inCopy + " add -A\n" + inCopy + " commit"},
		{"Merge it into the original.", inOriginal + " merge " + work},
		{"When you are done, remove the copy. Files in it that git ignores, such as .env, are deleted with it.", remove},
	}
}

func quote(word string) string {
	// This fails only for a NUL, which no path or branch holds.
	quoted, _ := syntax.Quote(filepath.ToSlash(word), syntax.LangBash)
	return quoted
}
