package workcopy

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// tracked gives the paths in the index, each with whether it is a submodule.
func (c checkout) tracked(ctx context.Context) (map[string]bool, error) {
	entries, err := c.list(ctx, "ls-files", "-z", "--stage")
	paths := make(map[string]bool, len(entries))
	for _, e := range entries {
		_, name, _ := strings.Cut(e, "\t")
		paths[name] = strings.HasPrefix(e, submodule)
	}
	return paths, err
}

// openSubmodule reports false for one that is not checked out.
func (c checkout) openSubmodule(ctx context.Context, name string) (checkout, bool) {
	if !exists(c.file(name + "/.git")) {
		return checkout{}, false
	}
	inner, err := openCheckout(ctx, c.file(name))
	return inner, err == nil && !sameFile(inner.state, c.state)
}

// lagsBehind reports whether name is a submodule that was not updated after a merge. Staging it would take that merge back.
func (c checkout) lagsBehind(ctx context.Context, name string) bool {
	inner, there := c.openSubmodule(ctx, name)
	if !there {
		return false
	}
	recorded, err := c.git(ctx, "rev-parse", ":0:"+name)
	return err == nil && (!inner.succeeds(ctx, "cat-file", "-e", recorded) || inner.isAncestor(ctx, "HEAD", recorded))
}

// findNestedWork notes what is not committed in the submodules.
func (s *snapshot) findNestedWork(ctx context.Context) error {
	var search func(c checkout, folder string) error
	search = func(c checkout, folder string) error {
		paths, err := c.tracked(ctx)
		if err != nil {
			return err
		}
		for name, isSubmodule := range paths {
			if !isSubmodule {
				continue
			}
			inner, there := c.openSubmodule(ctx, name)
			if !there {
				continue
			}
			status, err := inner.status(ctx)
			if err != nil {
				return err
			}
			for _, line := range status {
				s.nested = append(s.nested, path.Join(folder, name, line[3:]))
			}
			if err := search(inner, path.Join(folder, name)); err != nil {
				return err
			}
		}
		return nil
	}
	err := search(s.staged, "")
	slices.Sort(s.nested)
	return err
}

// submoduleMove is a submodule that the work sets to another commit. A copy has a repository of its own for each
// submodule, so the original's may lack that commit.
type submoduleMove struct {
	from, to checkout
	difference
}

func (m *merge) planSubmodules(ctx context.Context) error {
	for _, d := range m.changes {
		if d.after.mode != submodule {
			continue
		}
		from, inCopy := m.copy.openSubmodule(ctx, d.path)
		if !inCopy || !from.succeeds(ctx, "cat-file", "-e", d.after.id) {
			continue
		}
		unpublished := []string{d.after.id, "--not", "--remotes"}
		if d.before.mode == submodule && from.succeeds(ctx, "cat-file", "-e", d.before.id) {
			unpublished = append(unpublished, d.before.id)
		}
		blobs, err := from.newBlobs(ctx, unpublished...)
		if err != nil {
			return err
		}
		secrets, err := m.secretsAmong(ctx, from, d.path, blobs)
		if err != nil {
			return err
		}
		switch to, inOriginal := m.original.openSubmodule(ctx, d.path); {
		case len(secrets) > 0:
			return obstacle(fmt.Sprintf("A commit in the submodule %s holds a secret, in %s. Open the copy in Zed and take it out of that commit.", d.path, secrets[0]))
		case inOriginal:
			m.submodules = append(m.submodules, submoduleMove{from, to, d})
		case from.holdsCommits(ctx, unpublished...):
			return obstacle(fmt.Sprintf("The submodule %s has commits that are only in the copy, and your own checkout has no such submodule to take them. "+
				"Push them from the copy, or check the submodule out in your own folder.", d.path))
		}
	}
	return nil
}

// holdsCommits reports whether the revisions give any commit, or cannot be listed.
func (c checkout) holdsCommits(ctx context.Context, revisions ...string) bool {
	found, err := c.git(ctx, append([]string{"rev-list", "--max-count=1"}, revisions...)...)
	return found != "" || err != nil
}

// fetch gives the original's submodule the commit, with a branch that keeps it.
func (m submoduleMove) fetch(ctx context.Context) error {
	if !m.to.holdsCommits(ctx, m.after.id, "--not", "--branches", "--remotes", "--tags") {
		return nil
	}
	wanted := m.after.id + "\n"
	if head, err := m.to.git(ctx, "rev-parse", "HEAD"); err == nil && m.from.succeeds(ctx, "cat-file", "-e", head) {
		wanted += "^" + head + "\n"
	}
	// The original's side reads the copy's objects and nothing else of that repository.
	reader := m.to.with("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quotePath(filepath.Join(m.from.shared, "objects")))
	if _, err := reader.feed(ctx, wanted, "pack-objects", "--revs", "--quiet", filepath.Join(m.to.shared, "objects", "pack", "pack")); err != nil {
		return err
	}
	return m.to.keep(ctx, m.after.id)
}

// quotePath writes a path as an entry of one of git's lists, where it may hold the separator.
func quotePath(file string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(file) + `"`
}

// follow checks the commit out, if the submodule is on the one before. Where the user's own work
// in it is in the way, it stays as it is, as it would after "git merge".
func (m submoduleMove) follow(ctx context.Context, scratch string) {
	if head, _ := m.to.git(ctx, "rev-parse", "HEAD"); head != m.before.id {
		return
	}
	changes, err := m.to.compare(ctx, m.before.id, m.after.id)
	if err != nil {
		return
	}
	u := update{folder: m.to, from: m.before.id, to: m.after.id, spareIndex: filepath.Join(scratch, m.after.id)}
	if clashes, err := u.plan(ctx, changes); err == nil && len(clashes) == 0 && u.edited == nil && u.apply(ctx) == nil {
		m.to.succeeds(ctx, "update-ref", "--no-deref", "-m", "checkout: brought back", "HEAD", m.after.id, m.before.id)
	}
}
