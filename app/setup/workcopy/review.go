package workcopy

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"chaperone/engine"
)

// The most that a review lists, and that a diff shows.
const (
	listedChanges = 1000
	diffBytes     = 200_000
)

// Review says what bringing a copy's work back would do, or else what removing the copy would.
type Review struct {
	// Into is the branch that gets the work, one of Branches. It is empty until the user chooses, if the source is not known.
	Into     string   `json:"into"`
	Branches []string `json:"branches"`
	// CheckedOut is true if a folder is on that branch, so that its files change too.
	CheckedOut bool `json:"checked_out"`
	// Obstacle says why nothing can be brought back now.
	Obstacle string `json:"obstacle,omitempty"`

	// Commits are the subjects of the copy's own.
	Commits Files `json:"commits"`
	// Changes are the first of ChangeCount.
	Changes     []Change `json:"changes"`
	ChangeCount int      `json:"change_count"`
	// Conflicts were changed on the branch too, and Clashes in its folder without being committed. Either stops the merge.
	Conflicts Files `json:"conflicts"`
	Clashes   Files `json:"clashes"`
	// Secrets and Nested, which is the uncommitted work of repositories within the copy, stay where they are.
	Secrets Files `json:"secrets"`
	Nested  Files `json:"nested"`
	// Steering are the changes that decide what git, Zed or an agent runs later.
	Steering Files `json:"steering"`
	// Squash is true if the work comes as one new commit, since the copy's own hold a secret.
	Squash bool `json:"squash"`
	// Digest stands for the work that was shown.
	Digest string `json:"digest"`

	// Removal is set once the branch has all that can be brought back.
	Removal *Removal `json:"removal"`
}

// Change is what happens to one path.
type Change struct {
	Path string `json:"path"`
	// Before and After are git's IDs of the content, and empty where there is no file.
	Before      string `json:"before"`
	After       string `json:"after"`
	Submodule   bool   `json:"submodule,omitempty"`
	Uncommitted bool   `json:"uncommitted,omitempty"`
}

// merge is a snapshot with the way to its branch worked out.
type merge struct {
	*snapshot
	// work is the commit that holds the snapshot, and result the branch's next. That is its tip if it has all the work.
	work, result       string
	changes            []difference
	conflicts, clashes []string
	// update is nil if no folder is on the branch.
	update     *update
	submodules []submoduleMove
}

// Review changes no file, index or branch.
func (w Work) Review(ctx context.Context) (Review, error) {
	s, err := w.open(ctx)
	if err != nil {
		return Review{}, err
	}
	defer s.close()
	r := Review{Into: s.Into, Branches: s.others(s.branch)}
	m, err := s.plan(ctx)
	if stop, ok := errors.AsType[obstacle](err); ok {
		r.Obstacle = string(stop)
		return r, nil
	} else if err != nil {
		return Review{}, err
	}
	subjects, err := s.original.git(ctx, "log", "--format=%s", s.tip+".."+s.head, "--")
	if err != nil {
		return Review{}, err
	}
	r.Commits, r.Conflicts, r.Clashes = filesOf(lines(subjects)), filesOf(m.conflicts), filesOf(m.clashes)
	r.Secrets, r.Nested, r.Squash = filesOf(s.secrets), filesOf(s.nested), s.squash
	r.CheckedOut, r.ChangeCount, r.Digest = m.update != nil, len(m.changes), s.digest()
	uncommitted := setOf(pathsOf(s.uncommitted))
	for _, d := range m.changes[:min(len(m.changes), listedChanges)] {
		r.Changes = append(r.Changes, Change{d.path, d.before.shown(), d.after.shown(), d.before.mode == submodule || d.after.mode == submodule, uncommitted[d.path]})
	}
	r.Steering = filesOf(slices.DeleteFunc(pathsOf(m.changes), func(name string) bool { return !engine.IsProtectedName(name) }))
	if m.result == s.tip {
		r.Removal, err = s.planRemoval(ctx)
	}
	return r, err
}

func (e entry) shown() string {
	if e.mode == absent {
		return ""
	}
	return e.id
}

func (s *snapshot) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join([]string{s.Into, s.tip, s.head, s.tree}, " "))))
}

func (s *snapshot) plan(ctx context.Context) (*merge, error) {
	if err := s.take(ctx); err != nil {
		return nil, err
	}
	if err := s.findNestedWork(ctx); err != nil {
		return nil, err
	}
	m := &merge{snapshot: s, work: s.head}
	if err := m.commit(ctx); err != nil {
		return nil, err
	}
	var err error
	if len(m.conflicts) > 0 {
		m.changes, err = s.original.compare(ctx, s.base, s.tree)
		return m, err
	}
	if m.changes, err = s.original.compare(ctx, s.tip, m.result); err != nil || m.result == s.tip {
		return m, err
	}
	if err := s.checkFilters(ctx, pathsOf(m.changes)); err != nil {
		return nil, err
	}
	if err := m.planSubmodules(ctx); err != nil {
		return nil, err
	}
	return m, m.planUpdate(ctx)
}

// commit makes the commits, to which no branch leads yet, or finds the conflicts.
func (m *merge) commit(ctx context.Context) (err error) {
	o, name := m.original, m.name()
	if m.squash || len(m.uncommitted) > 0 {
		if m.work, err = o.commit(ctx, m.tree, "Keep the work of "+name, m.parent()); err != nil {
			return err
		}
	}
	tree, conflicts, err := o.merge(ctx, m.tip, m.work)
	if m.conflicts = conflicts; err != nil || len(conflicts) > 0 {
		return err
	}
	before, err := o.git(ctx, "rev-parse", m.tip+"^{tree}")
	switch {
	case err != nil:
	case tree == before && (m.squash || m.head == m.base):
		m.result = m.tip
	case m.tip == m.base:
		m.result = m.work
	default:
		m.result, err = o.commit(ctx, tree, "Merge the work of "+name, m.tip, m.work)
	}
	return err
}

// Bring merges the work that a review showed. If it fails, the branch and its folder are as they were.
func (w Work) Bring(ctx context.Context, digest string) error {
	s, err := w.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	m, err := s.plan(ctx)
	switch {
	case err != nil:
		return err
	case s.digest() != digest:
		return errors.New("nothing was brought back, as the copy or the branch has changed since you looked: look over the changes again")
	case len(m.conflicts)+len(m.clashes) > 0:
		return fmt.Errorf("nothing was brought back, as %s was changed on both sides", slices.Concat(m.conflicts, m.clashes)[0])
	}
	// A merge that is cut short would leave half the files.
	return m.apply(context.WithoutCancel(ctx))
}

func (m *merge) apply(ctx context.Context) error {
	for _, move := range m.submodules {
		if err := move.fetch(ctx); err != nil {
			return err
		}
	}
	// Each step names the commit that it expects, and so fails if someone has committed meanwhile.
	branch := "refs/heads/" + m.Into
	if _, err := m.original.git(ctx, "update-ref", "-m", "merge "+m.name(), branch, m.result, m.tip); err != nil {
		return err
	}
	if m.update != nil {
		if err := m.update.apply(ctx); err != nil {
			_, undone := m.original.git(ctx, "update-ref", "-m", "take back the merge", branch, m.tip, m.result)
			return errors.Join(err, undone)
		}
	}
	if m.trees[0].branch == m.Into {
		for _, move := range m.submodules {
			move.follow(ctx, m.scratch)
		}
	}
	// The copy goes on from the commit that was made of its files. If that fails, they only look uncommitted still.
	if !m.squash && m.work != m.head && m.copy.succeeds(ctx, "update-ref", "-m", "commit: brought back", "HEAD", m.work, m.head) {
		m.copy.succeeds(ctx, "reset", "--quiet", "HEAD", "--", ".")
	}
	return nil
}

var objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Contents gives a changed file as it was and as it will be. It reports false if either is too large to show.
func Contents(ctx context.Context, original string, change Change) (before, after string, shown bool, err error) {
	c, err := openCheckout(ctx, original)
	if err != nil {
		return "", "", false, err
	}
	var blobs []blob
	for _, id := range []string{change.Before, change.After} {
		if objectID.MatchString(id) {
			blobs = append(blobs, blob{id: id})
		}
	}
	contents, err := c.contents(ctx, blobs)
	shown = !slices.ContainsFunc(blobs, func(b blob) bool {
		content, read := contents[b.id]
		return !read || len(content) > diffBytes
	})
	return contents[change.Before], contents[change.After], shown, err
}
