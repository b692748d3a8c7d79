package workcopy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Removal says what removing a copy would do.
type Removal struct {
	// Files and Submodules hold what is nowhere else. Either keeps the copy from being removed.
	Files      Files `json:"files"`
	Submodules Files `json:"submodules"`
	// Branches were worked on in the copy and are not merged. They stay in the project, as do the Stashes made on them.
	Branches Files `json:"branches"`
	Stashes  int   `json:"stashes"`

	// strays are commits that only the copy leads to. Each is given a branch.
	strays []string
}

// Remove deletes a copy whose work is all on the branch, unless anything else in it would be lost.
func (w Work) Remove(ctx context.Context) error {
	s, err := w.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	m, err := s.plan(ctx)
	if err != nil {
		return err
	}
	if m.result != s.tip {
		return fmt.Errorf("the copy was not removed, as it has work that %s lacks", s.Into)
	}
	r, err := s.planRemoval(ctx)
	if err != nil {
		return err
	}
	if lost := slices.Concat(r.Files.Names, r.Submodules.Names); len(lost) > 0 {
		return fmt.Errorf("the copy was not removed, as what is in %s would be lost", lost[0])
	}
	ctx = context.WithoutCancel(ctx)
	for _, commit := range r.strays {
		if err := s.original.keep(ctx, commit); err != nil {
			return err
		}
	}
	// Unforced, git refuses any copy with submodules, and runs its settings' programs to look for changes.
	// A copy that the user has locked is still refused.
	if _, err := s.original.git(ctx, "worktree", "remove", "--force", "--", s.Path); err != nil {
		return err
	}
	// Any other branch than the one made with the copy may be the user's.
	if s.Path == folderFor(s.original.root, s.branch) && s.head == s.base {
		s.original.succeeds(ctx, "update-ref", "-d", "refs/heads/"+s.branch, s.head)
	}
	return nil
}

// keptBranch names the branch that keeps a commit from a copy.
func keptBranch(commit string) string { return "from-copy-" + commit[:10] }

func (c checkout) keep(ctx context.Context, commit string) error {
	_, err := c.git(ctx, "update-ref", "refs/heads/"+keptBranch(commit), commit, "")
	return err
}

func (s *snapshot) planRemoval(ctx context.Context) (*Removal, error) {
	// A version that was staged and then changed again is in the index alone.
	status, err := s.copy.status(ctx)
	if err != nil {
		return nil, err
	}
	lost := slices.Clone(s.nested)
	for _, line := range status {
		if strings.ContainsAny(line[:1], "AMT") && line[1] != ' ' {
			lost = append(lost, line[3:])
		}
	}
	files, err := s.filesOnlyIn(ctx, s.staged, "")
	if err != nil {
		return nil, err
	}
	r := &Removal{Files: filesOf(slices.Compact(slices.Sorted(slices.Values(append(lost, files...)))))}
	if r.Submodules, err = s.submodulesWithOwnCommits(ctx); err != nil {
		return nil, err
	}
	return r, s.findOtherWork(ctx, r)
}

// filesOnlyIn gives the files that git does not keep, that no build makes again and that the original lacks. It
// reads the disk itself, as git shows nothing of a submodule that is not checked out or of a repository in a tracked folder.
func (s *snapshot) filesOnlyIn(ctx context.Context, c checkout, folder string) (lost []string, err error) {
	tracked, errTracked := c.tracked(ctx)
	modified, errModified := c.list(ctx, "ls-files", "-z", "--modified")
	if err := errors.Join(errTracked, errModified); err != nil {
		return nil, err
	}
	isModified, holdsTracked := setOf(modified), map[string]bool{".": true}
	for name := range tracked {
		for above := path.Dir(name); !holdsTracked[above]; above = path.Dir(above) {
			holdsTracked[above] = true
		}
	}
	err = filepath.WalkDir(c.root, func(file string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		rel, _ := filepath.Rel(c.root, file)
		name := filepath.ToSlash(rel)
		isSubmodule, isTracked := tracked[name]
		switch inCopy := path.Join(folder, name); {
		case d.IsDir() && holdsTracked[name]:
			return nil
		case d.IsDir() && isSubmodule:
			inner, there := c.openSubmodule(ctx, name)
			if !there {
				return nil
			}
			if inner, err = inner.watchingAll(ctx, filepath.Join(s.scratch, "submodule")); err != nil {
				return err
			}
			within, err := s.filesOnlyIn(ctx, inner, inCopy)
			if err != nil {
				return err
			}
			lost = append(lost, within...)
		case name == ".git" && !d.IsDir(), isTracked && !isModified[name]:
		case !isTracked && s.IsOutput(filepath.ToSlash(file), info.Mode()):
		case d.Name() == ".git":
			lost = append(lost, inCopy)
		case d.IsDir():
			return nil
		case !isSpare(file, s.original.file(inCopy), info):
			lost = append(lost, inCopy)
		}
		if d.IsDir() {
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return lost, err
}

// isSpare reports whether nothing is lost with a file, as it is a link, holds nothing or is like another.
func isSpare(file, other string, info fs.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return true
	}
	twin, err := os.Lstat(other)
	if err != nil || !twin.Mode().IsRegular() || twin.Size() != info.Size() || info.Size() > searchedBytes || sameFile(file, other) {
		return false
	}
	a, errA := os.ReadFile(file)
	b, errB := os.ReadFile(other)
	return errA == nil && errB == nil && string(a) == string(b)
}

// submodulesWithOwnCommits looks at the repositories that go with the copy, those no longer checked out included.
func (s *snapshot) submodulesWithOwnCommits(ctx context.Context) (names Files, err error) {
	modules := filepath.Join(s.copy.state, "modules")
	if !exists(modules) {
		return names, nil
	}
	err = filepath.WalkDir(modules, func(state string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() || !exists(filepath.Join(state, "HEAD")) || !exists(filepath.Join(state, "objects")) {
			return err
		}
		name, _ := filepath.Rel(modules, state)
		inner, err := openState(ctx, s.scratch, state)
		if err != nil {
			return err
		}
		refs, err := inner.git(ctx, "for-each-ref", "--format=%(objectname)")
		if err != nil {
			return err
		}
		tips := slices.Concat(lines(refs), inner.leftBehind(ctx))
		if head, err := inner.git(ctx, "rev-parse", "--verify", "HEAD"); err == nil {
			tips = append(tips, head)
		}
		unpublished, err := inner.feed(ctx, strings.Join(tips, "\n")+"\n", "rev-list", "--stdin", "--not", "--remotes")
		if err != nil || unpublished == "" {
			return err
		}
		// Git fails on a commit that it lacks.
		twin, err := openState(ctx, s.scratch, filepath.Join(s.original.state, "modules", name))
		if err == nil {
			unpublished, err = twin.feed(ctx, unpublished+"\n", "rev-list", "--max-count=1", "--stdin", "--not", "--all")
		}
		if err != nil || unpublished != "" {
			names.add(strings.ReplaceAll(filepath.ToSlash(name), "/modules/", "/"))
		}
		return nil
	})
	return names, err
}

// leftBehind gives the commits that a detached head was on when it was moved away.
func (c checkout) leftBehind(ctx context.Context) (commits []string) {
	for _, m := range c.moves(ctx, "HEAD") {
		if from := m.left(); objectID.MatchString(from) && c.succeeds(ctx, "cat-file", "-e", from) {
			commits = append(commits, from)
		}
	}
	return commits
}

// findOtherWork notes the commits and stashes that were made in the copy and are not brought back.
func (s *snapshot) findOtherWork(ctx context.Context, r *Removal) error {
	private, err := s.copy.git(ctx, "for-each-ref", "--format=%(objectname)", "refs/worktree")
	if err != nil {
		return err
	}
	for _, commit := range slices.Concat([]string{s.head}, lines(private), s.copy.leftBehind(ctx)) {
		if !slices.Contains(r.strays, commit) && s.original.holdsCommits(ctx, commit, "--not", "--branches", "--remotes", "--tags") {
			r.strays = append(r.strays, commit)
			r.Branches.add(keptBranch(commit))
		}
	}
	visited := map[string]bool{s.branch: true}
	for _, m := range s.copy.moves(ctx, "HEAD") {
		visited[m.left()] = true
	}
	for _, branch := range s.others(s.Into) {
		if visited[branch] && !s.original.isAncestor(ctx, "refs/heads/"+branch, s.tip) {
			r.Branches.add(branch)
		}
	}
	for _, m := range s.original.moves(ctx, "refs/stash") {
		// Git writes "WIP on BRANCH: …" or "On BRANCH: …".
		if before, _, _ := strings.Cut(m.why, ":"); visited[before[strings.LastIndex(before, " ")+1:]] {
			r.Stashes++
		}
	}
	return nil
}
