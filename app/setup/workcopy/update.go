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

// update takes a folder from one commit to another, and keeps the user's uncommitted work in it.
type update struct {
	folder   checkout
	from, to string
	// Where the user has edited files that change, edited is an index that holds those edits.
	// Their files then go from the tree mine to the tree both.
	edited     *checkout
	mine, both string
	// spareIndex is a file that the update may use.
	spareIndex string
}

// planUpdate finds the folder that is on the branch, and what in it stands in the way.
func (m *merge) planUpdate(ctx context.Context) error {
	// A rebase leaves its branch, and expects to find it unmoved.
	if what := m.original.unfinished(ctx); what != "" && (m.trees[0].branch == "" || m.trees[0].branch == m.Into) {
		return obstacle("Your own checkout is in the middle of " + what + ". Finish that first.")
	}
	i := slices.IndexFunc(m.trees, func(tree worktree) bool {
		if tree.branch != "" {
			return tree.branch == m.Into
		}
		detached, err := m.openTree(ctx, tree.path)
		return err == nil && detached.rebases(m.Into)
	})
	if i < 0 {
		return nil
	}
	folder, err := m.openTree(ctx, m.trees[i].path)
	if err != nil {
		return err
	}
	if what := folder.unfinished(ctx); what != "" {
		return obstacle(folder.root + " is in the middle of " + what + ". Finish that first.")
	}
	m.update = &update{folder: folder, from: m.tip, to: m.result, spareIndex: filepath.Join(m.scratch, "edited")}
	m.clashes, err = m.update.plan(ctx, m.changes)
	return err
}

func (u *update) plan(ctx context.Context, changes []difference) (clashes []string, err error) {
	staged, errStaged := u.folder.list(ctx, "diff-index", "--cached", "--name-only", "-z", u.from, "--")
	modified, errModified := u.folder.list(ctx, "ls-files", "-z", "--modified")
	if err := errors.Join(errStaged, errModified); err != nil {
		return nil, err
	}
	isStaged, isModified, changing := setOf(staged), setOf(modified), setOf(pathsOf(changes))
	var edits []string
	for _, d := range changes {
		switch {
		case isStaged[d.path], d.before.mode == absent && u.folder.isOccupied(d.path, changing):
			clashes = append(clashes, d.path)
		case isModified[d.path] && d.before.isFile():
			edits = append(edits, d.path)
		}
	}
	if len(clashes) > 0 || len(edits) == 0 {
		return clashes, nil
	}
	edited := u.folder.withIndex(u.spareIndex)
	if _, err := edited.git(ctx, "read-tree", u.from); err != nil {
		return nil, err
	}
	if err := edited.stage(ctx, edits); err != nil {
		return nil, err
	}
	if u.mine, err = edited.git(ctx, "write-tree"); err != nil {
		return nil, err
	}
	mine, err := edited.commit(ctx, u.mine, "Uncommitted edits", u.from)
	if err != nil {
		return nil, err
	}
	u.edited = &edited
	u.both, clashes, err = edited.merge(ctx, mine, u.to)
	return clashes, err
}

// isOccupied reports whether a new file would replace something, other than the files that change.
// Git itself would overwrite what it ignores.
func (c checkout) isOccupied(name string, changing map[string]bool) (occupied bool) {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		if info, err := os.Lstat(c.file(above)); err == nil && !info.IsDir() {
			return !changing[above]
		}
	}
	_ = filepath.WalkDir(c.file(name), func(file string, d fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(c.root, file)
		rel = filepath.ToSlash(rel)
		if occupied = err == nil && !d.IsDir() && (rel == name || !changing[rel]); occupied {
			return fs.SkipAll
		}
		return nil
	})
	return occupied
}

// apply leaves it to git to check each file before it writes any.
func (u *update) apply(ctx context.Context) error {
	u.folder.refresh(ctx)
	if u.edited == nil {
		return u.write(ctx, u.folder, u.from, u.to)
	}
	if _, err := u.folder.git(ctx, "read-tree", "-m", "-i", u.from, u.to); err != nil {
		return err
	}
	defer u.folder.refresh(ctx)
	u.edited.refresh(ctx)
	if err := u.write(ctx, *u.edited, u.mine, u.both); err != nil {
		_, undone := u.folder.git(ctx, "read-tree", "-m", "-i", u.to, u.from)
		return errors.Join(err, undone)
	}
	return nil
}

// write takes the files from one tree to another. Git stops half way at a full disk, a folder that it may not write to
// or a filter that fails, and what it has done by then is taken back.
func (u *update) write(ctx context.Context, c checkout, from, to string) error {
	_, err := c.git(ctx, "read-tree", "-m", "-u", from, to)
	if err == nil {
		return nil
	}
	if stuck := u.takeBack(ctx, c, from, to); stuck != nil {
		return fmt.Errorf("%w\nSome files in %s may be left changed or missing. The copy still has all its work. %w", err, c.root, stuck)
	}
	return err
}

// takeBack restores from the index, which a failed write leaves as it was. A file that is
// neither missing nor as the write would have made it may have just been saved, and stays.
func (u *update) takeBack(ctx context.Context, c checkout, from, to string) error {
	changes, errChanges := c.compare(ctx, from, to)
	modified, errModified := c.list(ctx, "ls-files", "-z", "--modified")
	if err := errors.Join(errChanges, errModified); err != nil {
		return err
	}
	isModified := setOf(modified)
	changes = slices.DeleteFunc(changes, func(d difference) bool {
		return d.before.mode == submodule || d.after.mode == submodule || d.before.isFile() && !isModified[d.path]
	})
	present := slices.DeleteFunc(pathsOf(changes), func(name string) bool { _, there := c.read(name); return !there })
	onDisk := c.withIndex(u.spareIndex + "-on-disk")
	errStage := onDisk.stage(ctx, present)
	entries, errEntries := onDisk.list(ctx, "ls-files", "-z", "--stage")
	if err := errors.Join(errStage, errEntries); err != nil {
		return err
	}
	ids := map[string]string{}
	for _, e := range entries {
		about, name, _ := strings.Cut(e, "\t")
		ids[name] = strings.Fields(about)[1]
	}
	var restore []string
	var failures []error
	for _, d := range changes {
		switch id, there := ids[d.path]; {
		case there && id != d.after.id && !c.isCutShort(ctx, d):
		case d.before.isFile():
			restore = append(restore, d.path)
		case there:
			failures = append(failures, os.Remove(c.file(d.path)))
		}
	}
	_, err := c.feed(ctx, joined(restore), "checkout-index", "--force", "-z", "--stdin")
	c.refresh(ctx)
	return errors.Join(append(failures, err)...)
}

// isCutShort reports whether a file holds only the start of its new content.
func (c checkout) isCutShort(ctx context.Context, d difference) bool {
	start, _ := c.read(d.path)
	contents, _ := c.contents(ctx, []blob{{id: d.after.id}})
	whole, read := contents[d.after.id]
	return read && d.after.isFile() && strings.HasPrefix(whole, start)
}
