package workcopy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/mask"
)

// Work is what a copy holds, to be brought back to its original.
type Work struct {
	Original, Path string
	// Into is the branch that gets the work. If it is empty, that is the one which the copy came from.
	Into string

	// These take absolute paths with forward slashes. IsMarked reports whether the user has said
	// that a file is no secret, whatever it holds, and IsOutput whether a build makes it again.
	IsSecret, IsMarked func(file string) bool
	IsOutput           func(path string, mode fs.FileMode) bool
	// Values find secrets in a file's content.
	Values *mask.Finder
}

// obstacle is a reason to stop that the user can do something about. It is shown as it is.
type obstacle string

func (o obstacle) Error() string { return string(o) }

// snapshot is a copy's work at one moment. Taking it changes no file, index or branch.
type snapshot struct {
	Work
	project
	copy checkout
	// staged is the copy with an index of its own, in scratch, that holds its files as they are.
	staged  checkout
	scratch string
	// head and branch are the copy's, tip is the last commit of Into, and base the last that both have.
	head, branch, tip, base string
	// tree holds the files, less the secrets. uncommitted is how it differs from head.
	tree        string
	uncommitted []difference
	// secrets and nested repositories stay in the copy.
	secrets, nested []string
	// squash is true if the copy's own commits hold a secret, and so must not be merged.
	squash bool
	// movable is nil until a file with a password is met.
	movable *credentials
}

// open must be followed by close, unless it fails.
func (w Work) open(ctx context.Context) (s *snapshot, err error) {
	s = &snapshot{Work: w}
	if s.project, err = openProject(ctx, w.Original); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(s.trees, func(tree worktree) bool { return tree.path == w.Path })
	if i < 1 {
		return nil, fmt.Errorf("%s is not a copy of %s", w.Path, w.Original)
	}
	s.head, s.branch = s.trees[i].head, s.trees[i].branch
	if s.copy, err = s.openTree(ctx, w.Path); err != nil {
		return nil, err
	}
	if s.Into == "" {
		s.Into = s.source(ctx, s.copy, s.branch)
	} else if !slices.Contains(s.others(s.branch), s.Into) {
		return nil, fmt.Errorf("the project has no other branch called %s", s.Into)
	}
	s.scratch, err = os.MkdirTemp("", "chaperone-copy-")
	return s, err
}

func (s *snapshot) close() { _ = os.RemoveAll(s.scratch) }

func (s *snapshot) take(ctx context.Context) (err error) {
	if s.Into == "" && s.branch != "" && s.branch == s.copy.notedSource() {
		return obstacle("The copy is now on " + s.branch + ", the branch that it came from, so its commits are there already. " +
			"To bring back the rest, or to remove the copy, switch it to a new branch in Zed.")
	}
	if s.Into == "" {
		return obstacle("Git no longer shows which branch this copy came from. Choose the branch that should get the work.")
	}
	if what := s.copy.unfinished(ctx); what != "" {
		return obstacle("The copy is in the middle of " + what + ". Open it in Zed and finish that, or ask the agent to.")
	}
	if s.tip, err = s.original.git(ctx, "rev-parse", "--verify", "refs/heads/"+s.Into); err != nil {
		return err
	}
	if s.base, err = s.original.git(ctx, "merge-base", s.tip, s.head); err != nil {
		return obstacle("The copy has no commit in common with " + s.Into + ". Choose another branch.")
	}
	if err := s.stageFiles(ctx); err != nil {
		return err
	}
	if err := s.dropSecrets(ctx); err != nil {
		return err
	}
	s.uncommitted, err = s.original.compare(ctx, s.head, s.tree)
	return err
}

// stageFiles does what "git add --all" would, but stores no secret.
func (s *snapshot) stageFiles(ctx context.Context) (err error) {
	if s.staged, err = s.copy.watchingAll(ctx, filepath.Join(s.scratch, "index")); err != nil {
		return err
	}
	changed, err := s.staged.list(ctx, "ls-files", "-z", "--modified")
	if err != nil {
		return err
	}
	untracked, err := s.staged.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range untracked {
		switch {
		case effect.OutputOf(name) == effect.SureOutput && !isFixture(name):
		case strings.HasSuffix(name, "/"):
			s.nested = append(s.nested, name)
		default:
			changed = append(changed, name)
		}
	}
	if err := s.checkFilters(ctx, changed); err != nil {
		return err
	}
	var gone, present []string
	for _, name := range changed {
		switch content, there := s.copy.read(name); {
		case !there:
			gone = append(gone, name)
		case s.staged.lagsBehind(ctx, name):
		case s.isSecret(ctx, name, content):
			s.secrets = append(s.secrets, name)
		default:
			present = append(present, name)
		}
	}
	if _, err := s.staged.feed(ctx, joined(gone), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	return s.staged.stage(ctx, present)
}

// copyIndex keeps the file's time, by which git knows which entries it must not trust.
func copyIndex(from, to string) error {
	info, errStat := os.Stat(from)
	content, errRead := os.ReadFile(from)
	if err := errors.Join(errStat, errRead); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, content, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// watchingAll gives the checkout with a spare index, which lacks the marks that make git overlook a changed file.
// What a sparse checkout leaves out keeps its mark.
func (c checkout) watchingAll(ctx context.Context, spareIndex string) (checkout, error) {
	if err := copyIndex(filepath.Join(c.state, "index"), spareIndex); err != nil {
		return c, err
	}
	c = c.withIndex(spareIndex)
	entries, err := c.list(ctx, "ls-files", "-z", "-v")
	var marked []string
	for _, e := range entries {
		if e[0] == 'h' || e[0] != 'H' && exists(c.file(e[2:])) {
			marked = append(marked, e[2:])
		}
	}
	for _, option := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err == nil && len(marked) > 0 {
			_, err = c.feed(ctx, joined(marked), "update-index", option, "-z", "--stdin")
		}
	}
	return c, err
}

// checkFilters stops at a file that needs a filter which the project uses and which does not run here.
// Without git-crypt's, for one, the file would be committed in the clear.
func (s *snapshot) checkFilters(ctx context.Context, paths []string) error {
	idle := setOf(slices.Concat(s.copy.idleFilters, s.original.idleFilters))
	if len(idle) == 0 {
		return nil
	}
	tracked, err := s.original.list(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	inOriginal, errOriginal := s.original.filters(ctx, slices.Concat(tracked, paths))
	inCopy, errCopy := s.copy.filters(ctx, paths)
	used := map[string]bool{}
	for _, filter := range inOriginal {
		used[filter] = idle[filter]
	}
	for _, name := range paths {
		for _, filter := range []string{inOriginal[name], inCopy[name]} {
			if used[filter] {
				return obstacle(fmt.Sprintf("%s needs the filter %q from the repository's settings. Chaperone runs no program that is named there, "+
					"as an agent could have changed it. Commit and merge this work with git itself.", name, filter))
			}
		}
	}
	return errors.Join(errOriginal, errCopy)
}

// filters gives the filter that the attributes name for each path.
func (c checkout) filters(ctx context.Context, paths []string) (map[string]string, error) {
	output, err := c.feed(ctx, joined(paths), "check-attr", "-z", "--stdin", "filter")
	filters := map[string]string{}
	for answer := range slices.Chunk(strings.Split(output, "\x00"), 3) {
		if len(answer) == 3 {
			filters[answer[0]] = answer[2]
		}
	}
	return filters, err
}

// name is what commits and branches call the copy.
func (s *snapshot) name() string { return filepath.Base(s.Path) }

// isFixture reports whether a file lies in a folder of packages among tests. People write those by hand.
func isFixture(name string) bool {
	folders := strings.Split(name, "/")
	packages := slices.IndexFunc(folders, effect.IsPackageFolder)
	return packages > 0 && slices.ContainsFunc(folders[:packages], effect.IsTestFolder)
}
