package workcopy

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/mask"
)

// searchedBytes is how much of a file is searched for secrets. A committed file that is larger is judged by its name.
const searchedBytes = 8 << 20

// read gives the start of a regular file. It reports false where git would see nothing.
func (c checkout) read(name string) (content string, there bool) {
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		if info, err := os.Lstat(c.file(folder)); err != nil || !info.IsDir() {
			return "", false
		}
	}
	info, err := os.Lstat(c.file(name))
	if err != nil || !info.Mode().IsRegular() {
		return "", err == nil && (!info.IsDir() || exists(c.file(name+"/.git")))
	}
	// Git reports a file that cannot be read.
	if file, err := os.Open(c.file(name)); err == nil {
		defer file.Close()
		start, _ := io.ReadAll(io.LimitReader(file, searchedBytes))
		content = string(start)
	}
	return content, true
}

// isSecret reports whether a file is a secret, or holds one that is new. What the branch has in the
// same file is not, nor what it has in one that the copy has deleted or renamed.
func (s *snapshot) isSecret(ctx context.Context, name, content string) bool {
	file := filepath.ToSlash(s.copy.file(name))
	if s.IsSecret(file) {
		return !s.IsMarked(file)
	}
	values, found := s.Values.Find(content), effect.FindCredentials(name, content)
	if len(values)+len(found) == 0 || s.IsMarked(file) {
		return false
	}
	before, _ := s.original.git(ctx, "cat-file", "blob", s.base+":"+name)
	if s.movable == nil {
		s.movable = s.credentialsOfDeleted(ctx)
	}
	return effect.Gravest(found, slices.Concat(effect.FindCredentials(name, before), s.movable.found)) != effect.NoCredential ||
		slices.ContainsFunc(values, func(m mask.Match) bool {
			value := strings.TrimSpace(content[m.Start:m.End])
			return !strings.Contains(before, value) && !s.movable.values[value]
		})
}

// credentials are what some files hold: those known by their look, and the values of the project's secrets.
type credentials struct {
	found  []effect.Finding
	values map[string]bool
}

// credentialsOfDeleted leaves out what git fails to give, which then counts as new.
func (s *snapshot) credentialsOfDeleted(ctx context.Context) *credentials {
	deleted, _ := s.staged.differences(ctx, "diff-index", "-z", "--no-renames", "--ignore-submodules=all", "--diff-filter=D", s.base, "--")
	var blobs []blob
	for _, d := range deleted {
		blobs = append(blobs, blob{d.before.id, d.path})
	}
	held := &credentials{values: map[string]bool{}}
	for some := range slices.Chunk(blobs, blobsAtOnce) {
		contents, _ := s.original.contents(ctx, some)
		for _, b := range some {
			content := contents[b.id]
			held.found = append(held.found, effect.FindCredentials(b.path, content)...)
			for _, m := range s.Values.Find(content) {
				held.values[strings.TrimSpace(content[m.Start:m.End])] = true
			}
		}
	}
	return held
}

// blobsAtOnce bounds the contents in memory.
const blobsAtOnce = 64

// blob is one version of a file.
type blob struct{ id, path string }

// secretsAmong gives the paths of those blobs that are secrets. folder is where the repository lies in the copy.
func (s *snapshot) secretsAmong(ctx context.Context, c checkout, folder string, blobs []blob) (secrets []string, err error) {
	for some := range slices.Chunk(blobs, blobsAtOnce) {
		contents, err := c.contents(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, b := range some {
			if name := path.Join(folder, b.path); s.isSecret(ctx, name, contents[b.id]) {
				secrets = append(secrets, name)
			}
		}
	}
	return secrets, nil
}

// contents leaves out blobs past searchedBytes.
func (c checkout) contents(ctx context.Context, blobs []blob) (map[string]string, error) {
	var all, small strings.Builder
	for _, b := range blobs {
		fmt.Fprintln(&all, b.id)
	}
	sizes, err := c.feed(ctx, all.String(), "cat-file", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return nil, err
	}
	for _, line := range lines(sizes) {
		if id, size := idAndSize(line); size <= searchedBytes {
			fmt.Fprintln(&small, id)
		}
	}
	rest, err := c.feed(ctx, small.String(), "cat-file", "--batch=%(objectname) %(objectsize)")
	contents := map[string]string{}
	for err == nil && rest != "" {
		header, body, _ := strings.Cut(rest, "\n")
		id, size := idAndSize(header)
		contents[id], rest = body[:size], strings.TrimPrefix(body[size:], "\n")
	}
	return contents, err
}

func idAndSize(header string) (id string, size int) {
	id, text, _ := strings.Cut(header, " ")
	size, _ = strconv.Atoi(text)
	return id, size
}

// newBlobs gives each version of a file that some commits bring. Of a merge, those count that no parent has.
func (c checkout) newBlobs(ctx context.Context, revisions ...string) (blobs []blob, err error) {
	commits, err := c.git(ctx, append([]string{"rev-list"}, revisions...)...)
	if err != nil || commits == "" {
		return nil, err
	}
	raw, err := c.feed(ctx, commits+"\n", "diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-c", "--raw", "--no-renames", "-z")
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(records(raw), 2) {
		// The modes of each parent and the commit, their IDs, and a status.
		f := strings.Fields(pair[0])
		if after := (entry{f[len(f)/2-1], f[len(f)-2]}); after.isFile() {
			blobs = append(blobs, blob{after.id, pair[1]})
		}
	}
	return blobs, nil
}

// dropSecrets writes the tree, without the secrets that were staged or committed in the copy.
func (s *snapshot) dropSecrets(ctx context.Context) error {
	blobs, err := s.original.newBlobs(ctx, s.head, "--not", s.tip)
	if err != nil {
		return err
	}
	committed, err := s.secretsAmong(ctx, s.original, "", blobs)
	if err != nil {
		return err
	}
	s.squash = len(committed) > 0
	if s.tree, err = s.staged.git(ctx, "write-tree"); err != nil {
		return err
	}
	differences, err := s.original.compare(ctx, s.parent(), s.tree)
	if err != nil {
		return err
	}
	blobs = nil
	for _, d := range differences {
		if d.after.isFile() {
			blobs = append(blobs, blob{d.after.id, d.path})
		}
	}
	present, err := s.secretsAmong(ctx, s.original, "", blobs)
	if err != nil {
		return err
	}
	s.secrets = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.secrets, committed, present))))
	var reverts []string
	dropped := setOf(present)
	for _, d := range differences {
		if dropped[d.path] {
			reverts = append(reverts, d.before.mode+" "+d.before.id+"\t"+d.path)
		}
	}
	if _, err := s.staged.feed(ctx, joined(reverts), "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	s.tree, err = s.staged.git(ctx, "write-tree")
	return err
}

// parent is the commit on which the tree is committed.
func (s *snapshot) parent() string {
	if s.squash {
		return s.base
	}
	return s.head
}
