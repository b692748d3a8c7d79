package facts

import (
	"path"
	"strings"
)

// Committed answers for files that git has unchanged. Like the facts of a decision, it is for one moment and one goroutine.
type Committed struct{ view *view }

// Committed returns a new [Committed].
func (d *Disk) Committed() Committed { return Committed{d.view(nil)} }

// Hash gives git's hash of a file that is as in the last commit, and otherwise "".
func (c Committed) Hash(file string) string {
	repo := c.view.repository(path.Dir(file))
	if repo == nil {
		return ""
	}
	if b := (blob{c.view.committed(repo, file, file), file}); b.hash != "" && c.view.isUnchanged(b) {
		return b.hash
	}
	return ""
}

// Content gives what a file held when it had a hash and a size. It reports false if git no longer has that.
func (c Committed) Content(file, hash string, size int64) ([]byte, bool) {
	repo := c.view.repository(path.Dir(file))
	if repo == nil {
		return nil, false
	}
	content := git(repo.root, "cat-file", "blob", hash).out
	if !isBlob(hash, []byte(content)) {
		return nil, false
	}
	// Git may have checked the file out with Windows line endings.
	if int64(len(content)) != size {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	return []byte(content), int64(len(content)) == size
}

// isUnchanged reports whether a working file has a blob's content.
func (v *view) isUnchanged(b blob) bool {
	same, _ := v.disk.unchanged.get(b, stamp{}.with(statusOf(b.path, false)), func() (bool, bool) { return isContentOf(b.path, b.hash), true })
	return same
}
