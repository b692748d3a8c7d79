package facts

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"chaperone/engine/effect"
)

// The most that one question about recoverability reads. Past it the answer is no.
const (
	maxComparedFiles = 5_000
	maxComparedBytes = 64 << 20
)

// Recoverable compares content with the last commit itself. "git status" would
// be simpler, but it runs the repository's filters, and believes its index.
func (v *view) Recoverable(p string) bool {
	check := &recovery{view: v, top: p, root: path.Dir(p), files: maxComparedFiles, bytes: maxComparedBytes}
	if check.repo = v.repository(path.Dir(p)); check.repo != nil {
		check.root = check.repo.root
	}
	return check.holds(p)
}

type recovery struct {
	*view
	repo      *repository
	root, top string
	// files and bytes count down what may still be read.
	files, bytes int64
	hashes       map[string]string
}

func (r *recovery) holds(p string) bool {
	info, err := os.Lstat(filepath.FromSlash(p))
	if err != nil {
		return os.IsNotExist(err)
	}
	origin := r.written[p]
	if r.files--; r.files < 0 {
		return false
	}
	if r.isOutput(p) && !r.holdsForeign(p) {
		return true
	}
	if info.IsDir() {
		return r.holdsFolder(p, origin)
	}
	if origin == effect.Created || origin == effect.Downloaded || origin == revised {
		return true
	}
	return r.isCommitted(p, info) || origin == effect.Untouched && isProgram(p, info) && r.Ignored(p)
}

func (r *recovery) holdsFolder(dir string, origin effect.Origin) bool {
	// What fills a scratch folder that the thread made is the thread's too. In a
	// project, the user may have put work of their own there since.
	if (origin == effect.Created || origin == effect.Downloaded) && r.repo == nil && !r.holdsForeign(dir) &&
		effect.Within(dir, r.Resolve(filepath.ToSlash(os.TempDir()))) {
		return true
	}
	entries, err := os.ReadDir(filepath.FromSlash(dir))
	if err != nil {
		return false
	}
	for _, entry := range entries {
		if !r.holds(child(dir, entry.Name())) {
			return false
		}
	}
	return true
}

// isOutput counts a name that people use too only if git ignores the very folder
// or file of that name. An ignored local file in a tracked "build" folder is no output.
func (r *recovery) isOutput(p string) bool {
	rel, _ := effect.Below(p, r.root)
	for ; rel != "." && rel != ""; p, rel = path.Dir(p), path.Dir(rel) {
		if output := effect.OutputOf(path.Base(rel)); output == effect.SureOutput || output == effect.MaybeOutput && r.Ignored(p) {
			return true
		}
	}
	return false
}

// holdsForeign reports whether the thread put content that nothing brings back at or beneath p.
func (r *recovery) holdsForeign(p string) bool {
	for file, origin := range r.written {
		if origin == effect.Changed && (effect.Within(file, p) || effect.Within(p, file)) {
			return true
		}
	}
	return false
}

func (r *recovery) isCommitted(p string, info os.FileInfo) bool {
	if r.repo == nil {
		return false
	}
	if r.hashes == nil {
		r.hashes = r.committed(r.repo, r.top)
	}
	want := r.hashes[p]
	if r.bytes -= info.Size(); want == "" || r.bytes < 0 {
		return false
	}
	if info.Mode()&os.ModeSymlink != 0 {
		target, err := os.Readlink(filepath.FromSlash(p))
		return err == nil && isBlob(want, []byte(filepath.ToSlash(target)))
	}
	if !info.Mode().IsRegular() {
		return false
	}
	content, err := os.ReadFile(filepath.FromSlash(p))
	// Git may have checked the file out with Windows line endings.
	return err == nil && (isBlob(want, content) || isBlob(want, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
}

func isBlob(want string, content []byte) bool {
	hash := sha1.New()
	if len(want) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil)) == want
}

// isProgram reports whether a file is a compiled program for Linux or macOS.
func isProgram(p string, info os.FileInfo) bool {
	if !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return false
	}
	file, err := os.Open(filepath.FromSlash(p))
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && (string(magic[:]) == "\x7fELF" || string(magic[:]) == "\xcf\xfa\xed\xfe")
}
