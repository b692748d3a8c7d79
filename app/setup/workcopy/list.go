package workcopy

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Copy is a linked worktree.
type Copy struct {
	// Original is the main checkout.
	Original string `json:"original"`
	Path     string `json:"path"`
	// Branch is empty on a detached head.
	Branch string `json:"branch"`
	// Commits counts those that the branch it came from lacks, and Changes the files that are not committed.
	Commits int `json:"commits"`
	Changes int `json:"changes"`
}

// worktree is one of a repository's working trees, as git lists it.
type worktree struct {
	path, head, branch string
	bare               bool
}

// Original returns the main checkout of the repository around folder.
func Original(ctx context.Context, folder string) (string, error) {
	trees, err := worktrees(ctx, folder)
	if err != nil {
		return "", err
	}
	return trees[0].path, nil
}

// worktrees gives the main one first.
func worktrees(ctx context.Context, folder string) ([]worktree, error) {
	list, err := git(ctx, folder, "worktree", "list", "--porcelain")
	if err != nil {
		return nil, err
	}
	var trees []worktree
	for block := range strings.SplitSeq(strings.TrimRight(list, "\n"), "\n\n") {
		has := map[string]string{}
		for _, line := range lines(block) {
			key, value, _ := strings.Cut(line, " ")
			has[key] = value
		}
		_, bare := has["bare"]
		trees = append(trees, worktree{filepath.FromSlash(has["worktree"]), has["HEAD"], strings.TrimPrefix(has["branch"], "refs/heads/"), bare})
	}
	return trees, nil
}

// project is an original with all its working trees.
type project struct {
	original checkout
	trees    []worktree
	branches []string
}

func openProject(ctx context.Context, folder string) (p project, err error) {
	if p.trees, err = worktrees(ctx, folder); err != nil {
		return p, err
	}
	if p.branches, err = branches(ctx, folder); err != nil {
		return p, err
	}
	p.original, err = openCheckout(ctx, p.trees[0].path)
	return p, err
}

// openTree refuses a working tree that has been pointed at another repository.
func (p project) openTree(ctx context.Context, path string) (checkout, error) {
	if path == p.original.root {
		return p.original, nil
	}
	c, err := openCheckout(ctx, path)
	if err != nil {
		return c, err
	}
	back, _ := os.ReadFile(filepath.Join(c.state, "gitdir"))
	link := filepath.FromSlash(strings.TrimSpace(string(back)))
	if !filepath.IsAbs(link) {
		link = filepath.Join(c.state, link)
	}
	if !sameFile(c.shared, p.original.shared) || !sameFile(filepath.Dir(c.state), filepath.Join(c.shared, "worktrees")) || !sameFile(link, c.file(".git")) {
		return c, fmt.Errorf("%s no longer leads to the project's repository, so Chaperone leaves it alone: copy the files that you want by hand", c.file(".git"))
	}
	return c, nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

// List returns the copies of the repository around folder, whoever made them.
func List(ctx context.Context, folder string) ([]Copy, error) {
	p, err := openProject(ctx, folder)
	if err != nil || p.trees[0].bare {
		return nil, err
	}
	var copies []Copy
	for _, tree := range p.trees[1:] {
		if !exists(tree.path) {
			continue // its folder was deleted, or lies on a disk that is away
		}
		c := Copy{Original: p.original.root, Path: tree.path, Branch: tree.branch}
		// Bringing it back says what is wrong with one that cannot be counted.
		if opened, err := p.openTree(ctx, tree.path); err == nil {
			status, _ := opened.status(ctx)
			c.Changes = len(status)
			source := "HEAD"
			if branch := p.source(ctx, opened, tree.branch); branch != "" {
				source = "refs/heads/" + branch
			}
			ahead, _ := p.original.git(ctx, "rev-list", "--count", source+".."+cmp.Or(tree.head, "HEAD"), "--")
			c.Commits, _ = strconv.Atoi(ahead)
		}
		copies = append(copies, c)
	}
	return copies, ctx.Err()
}

// others gives the branches but one.
func (p project) others(branch string) []string {
	return slices.DeleteFunc(slices.Clone(p.branches), func(other string) bool { return other == branch })
}
