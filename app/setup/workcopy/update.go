package workcopy

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// update takes a folder from one commit to another, and keeps the user's uncommitted work in it.
type update struct {
	folder   checkout
	from, to string
	// Where the user has edited files that change, edited is an index that holds those edits.
	// Their files then go from the tree mine to the tree both.
	edited     *checkout
	mine, both string
}

// planUpdate finds the folder that is on the branch, and what in it stands in the way.
func (m *merge) planUpdate(ctx context.Context) error {
	// A rebase leaves its branch, and expects to find it unmoved.
	if what := m.original.unfinished(ctx); what != "" && (m.trees[0].branch == "" || m.trees[0].branch == m.Into) {
		return obstacle("Your own checkout is in the middle of " + what + ". Finish that first.")
	}
	i := slices.IndexFunc(m.trees, func(tree worktree) bool { return tree.branch == m.Into })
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
	m.update = &update{folder: folder, from: m.tip, to: m.result}
	m.clashes, err = m.update.plan(ctx, m.changes, filepath.Join(m.scratch, "edited"))
	return err
}

func (u *update) plan(ctx context.Context, changes []difference, spareIndex string) (clashes []string, err error) {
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
	edited := u.folder.withIndex(spareIndex)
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
		_, err := u.folder.git(ctx, "read-tree", "-m", "-u", u.from, u.to)
		return err
	}
	if _, err := u.folder.git(ctx, "read-tree", "-m", "-i", u.from, u.to); err != nil {
		return err
	}
	defer u.folder.refresh(ctx)
	u.edited.refresh(ctx)
	if _, err := u.edited.git(ctx, "read-tree", "-m", "-u", u.mine, u.both); err != nil {
		_, undone := u.folder.git(ctx, "read-tree", "-m", "-i", u.to, u.from)
		return errors.Join(err, undone)
	}
	return nil
}
