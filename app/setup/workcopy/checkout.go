package workcopy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// checkout runs git in a working tree whose repository an agent may have written to. No hook runs, nor any program that
// the repository's own settings name. Only commands that stay out of submodules may be given, as those have settings of
// their own: "git add" and a plain "git status" do not.
type checkout struct {
	// state is the folder with this tree's HEAD and index, and shared that with the objects and branches.
	root, state, shared string
	env                 []string
	// idleFilters are those that the repository's settings alone define.
	idleFilters []string
}

// namesProgram matches the settings by which the commands used here, or Git LFS beneath them, would start a program.
var namesProgram = regexp.MustCompile(`^(filter\..+\.(clean|smudge|process|required)|merge\..+\.driver|hook\..+\.event|` +
	`lfs\.(extension|customtransfer)\..+|lfs\..*standalonetransferagent|credential\.(.+\.)?helper|core\.(sshcommand|askpass|alternaterefscommand))$`)

func openCheckout(ctx context.Context, root string) (checkout, error) {
	state, err := git(ctx, root, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return checkout{}, err
	}
	return openState(ctx, root, filepath.FromSlash(state))
}

// openState takes root for the working tree, whatever the settings say.
func openState(ctx context.Context, root, state string) (checkout, error) {
	c := checkout{root: root, state: state, env: offline}.with("GIT_DIR="+state, "GIT_WORK_TREE="+root, "GIT_NO_REPLACE_OBJECTS=1")
	shared, err := c.git(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return checkout{}, err
	}
	c.shared = filepath.FromSlash(shared)
	listing, err := c.git(ctx, "config", "--list", "--show-scope", "-z")
	if err != nil {
		return checkout{}, err
	}
	settings := map[string]string{
		"core.hookspath": os.DevNull, "submodule.recurse": "false", "log.showsignature": "false", "core.splitindex": "false",
		"core.ignorestat": "false", "core.untrackedcache": "false",
	}
	// The user's own settings come first in the listing.
	users := map[string]string{}
	for entry := range slices.Chunk(records(listing), 2) {
		key, value, _ := strings.Cut(entry[len(entry)-1], "\n")
		if scope := entry[0]; scope == "system" || scope == "global" {
			users[key] = value
		} else if namesProgram.MatchString(key) {
			settings[key] = users[key]
			switch section, rest, _ := strings.Cut(key, "."); {
			case users[key] != "":
			case section == "merge":
				settings[key] = "git merge-file --quiet %A %O %B"
			case section == "filter" && !strings.HasSuffix(key, ".required"):
				c.idleFilters = append(c.idleFilters, rest[:strings.LastIndex(rest, ".")])
			}
		}
	}
	count := 0
	for key, value := range settings {
		c.env = append(c.env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	c.env = append(c.env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	return c, nil
}

func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	return c.feed(ctx, "", args...)
}

func (c checkout) feed(ctx context.Context, input string, args ...string) (string, error) {
	return runGit(ctx, c.root, c.env, input, args)
}

// list runs a command that was given -z.
func (c checkout) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := c.git(ctx, args...)
	return records(output), err
}

// succeeds answers a question that git answers by its exit status.
func (c checkout) succeeds(ctx context.Context, args ...string) bool {
	_, err := c.git(ctx, args...)
	return err == nil
}

func (c checkout) with(variables ...string) checkout {
	c.env = slices.Concat(c.env, variables)
	return c
}

// withIndex leaves the tree's own index alone.
func (c checkout) withIndex(file string) checkout { return c.with("GIT_INDEX_FILE=" + file) }

func (c checkout) file(name string) string { return filepath.Join(c.root, filepath.FromSlash(name)) }

// status gives a line for each path that is not as committed: two letters, a space and the path.
func (c checkout) status(ctx context.Context, options ...string) ([]string, error) {
	return c.list(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"}, options...)...)
}

// unfinished names what git is in the middle of, if anything.
func (c checkout) unfinished(ctx context.Context) string {
	for _, sign := range [][2]string{
		{"rebase-merge", "a rebase"}, {"rebase-apply", "a rebase"}, {"MERGE_HEAD", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"}, {"BISECT_LOG", "a bisection"},
	} {
		if exists(filepath.Join(c.state, sign[0])) {
			return sign[1]
		}
	}
	if unmerged, _ := c.git(ctx, "ls-files", "--unmerged"); unmerged != "" {
		return "a merge"
	}
	return ""
}

// rebases reports whether the tree has left a branch to rebase it.
func (c checkout) rebases(branch string) bool {
	return slices.ContainsFunc([]string{"rebase-merge", "rebase-apply"}, func(folder string) bool {
		name, _ := os.ReadFile(filepath.Join(c.state, folder, "head-name"))
		return strings.TrimSpace(string(name)) == "refs/heads/"+branch
	})
}

// stage puts files into the index as they are on disk, and takes out those that are gone.
func (c checkout) stage(ctx context.Context, paths []string) error {
	_, err := c.feed(ctx, joined(paths), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	return err
}

// refresh has the index note which files are unchanged. Git's status says only that some are not.
func (c checkout) refresh(ctx context.Context) {
	c.succeeds(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
}

// commit moves no branch. It serves someone who has never told git their name, too.
func (c checkout) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	if !c.succeeds(ctx, "var", "GIT_COMMITTER_IDENT") {
		c = c.with("GIT_AUTHOR_NAME=Chaperone", "GIT_AUTHOR_EMAIL=chaperone@localhost", "GIT_COMMITTER_NAME=Chaperone", "GIT_COMMITTER_EMAIL=chaperone@localhost")
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return c.git(ctx, args...)
}

func (c checkout) isAncestor(ctx context.Context, older, newer string) bool {
	return c.succeeds(ctx, "merge-base", "--is-ancestor", older, newer)
}

// merge merges two commits without touching a file. Where there are conflicts, the tree is of no use.
func (c checkout) merge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	result, err := c.list(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	switch {
	case len(result) > 1:
		return "", result[1:], nil
	case err != nil && len(result) == 1:
		return "", []string{"a folder that was renamed"}, nil
	case err != nil && strings.Contains(err.Error(), "usage: git merge-tree"):
		return "", nil, errOldGit
	case err != nil:
		return "", nil, err
	}
	return result[0], nil, nil
}

// The modes that git gives to what is not there, and to a submodule.
const (
	absent    = "000000"
	submodule = "160000"
)

// entry is what a tree holds at a path.
type entry struct{ mode, id string }

func (e entry) isFile() bool { return e.mode != absent && e.mode != submodule }

type difference struct {
	path          string
	before, after entry
}

func (c checkout) compare(ctx context.Context, before, after string) ([]difference, error) {
	return c.differences(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", before, after)
}

// differences reads the raw output of one of git's diff commands.
func (c checkout) differences(ctx context.Context, args ...string) (differences []difference, err error) {
	raw, err := c.list(ctx, args...)
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(raw, 2) {
		f := strings.Fields(pair[0][1:])
		differences = append(differences, difference{pair[1], entry{f[0], f[2]}, entry{f[1], f[3]}})
	}
	return differences, nil
}

func pathsOf(differences []difference) []string {
	paths := make([]string, len(differences))
	for i, d := range differences {
		paths[i] = d.path
	}
	return paths
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
