package settingswatch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// MaxFileSize is the size of the largest settings file that is read.
const MaxFileSize = 8 << 20

// maxLinks ends the walk along a loop of symlinks.
const maxLinks = 40

// refillWait is the time that an editor gets to fill a file that it has just emptied.
// A write before that would be mixed with the user's text, or take its place.
const refillWait = 100 * time.Millisecond

// tempMark is in the name of each temporary file, so that leftovers can be found.
const tempMark = ".chaperone-tmp-"

// ErrChanged means that someone else changed a file since it was read. Nothing was written.
var ErrChanged = errors.New("the file was changed meanwhile; nothing was written, so look at the change again")

// content is a file as it was read. The zero value is a missing file.
type content struct {
	text     []byte
	exists   bool
	modified time.Time
}

func (c content) equal(other content) bool {
	return c.exists == other.exists && bytes.Equal(c.text, other.text)
}

// readFile refuses what would block or never end, such as a link to a pipe.
func readFile(path string) (content, error) {
	info, err := os.Stat(path)
	var text []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not an ordinary file")
	case info.Size() > MaxFileSize:
		err = fmt.Errorf("it is larger than %d MB", MaxFileSize>>20)
	default:
		text, err = readQuietly(path)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return content{}, nil
	}
	if err != nil {
		return content{}, err
	}
	return content{text, true, info.ModTime()}, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// follow resolves the symlinks in a path, also where its end does not exist
// yet. It returns the final path, and every link on the way.
func follow(path string) (target string, links []string) {
	var walk func(string) string
	walk = func(path string) string {
		dir := filepath.Dir(path)
		if dir == path {
			return path
		}
		dir = walk(dir)
		path = filepath.Join(dir, filepath.Base(path))
		next, err := os.Readlink(path)
		if err != nil || len(links) == maxLinks {
			return path
		}
		links = append(links, path)
		if !filepath.IsAbs(next) {
			next = filepath.Join(dir, next)
		}
		return walk(filepath.Clean(next))
	}
	return walk(path), links
}

// Resolve follows the symlinks in a path, also where its end does not exist yet.
func Resolve(path string) string {
	target, _ := follow(path)
	return target
}

// ResolveExisting is [filepath.EvalSymlinks] for as much of a clean path as exists. Unlike [Resolve], it stops at a dangling link.
func ResolveExisting(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(ResolveExisting(dir), filepath.Base(path))
	}
	return path
}

// WritePrivate atomically replaces one of Chaperone's own files with one that
// only the user can read, and makes its folder if need be.
func WritePrivate(path string, text []byte) error {
	target := Resolve(path)
	temp, err := writeTemp(target, text, nil)
	if err != nil {
		return writeProblem(path, err)
	}
	defer os.Remove(temp)
	return writeProblem(path, rename(temp, target))
}

// replaceFile atomically gives a file new text, provided that it still holds
// old. Symlinks, the mode and the owner are kept; a new file is private.
func replaceFile(path string, old content, text []byte) error {
	target := Resolve(path)
	var info fs.FileInfo
	if old.exists {
		var err error
		if info, err = checkWritable(target); errors.Is(err, fs.ErrNotExist) {
			return ErrChanged
		} else if err != nil {
			return writeProblem(path, err)
		}
	}
	temp, err := writeTemp(target, text, info)
	if err != nil {
		return writeProblem(path, err)
	}
	defer os.Remove(temp)
	if old.exists && len(old.text) == 0 {
		waitUntilAged(old, refillWait)
	}
	if !holds(target, old) {
		return ErrChanged
	}
	return writeProblem(path, install(temp, target, old))
}

// waitUntilAged waits until the file has been as it is for that long, and never for longer.
func waitUntilAged(file content, age time.Duration) {
	time.Sleep(min(age, age-time.Since(file.modified)))
}

// install moves temp to target. An editor takes no lock, so it may have saved the file
// since the last look. Where the system can, that is noticed and taken back.
func install(temp, target string, old content) error {
	if !old.exists {
		if err := os.Link(temp, target); errors.Is(err, fs.ErrExist) {
			return ErrChanged
		} else if err == nil {
			return nil
		}
	} else if exchange(temp, target) == nil {
		if holds(temp, old) {
			return nil
		}
		return errors.Join(ErrChanged, os.Rename(temp, target))
	}
	return rename(temp, target)
}

// removeFile deletes a file, provided that it still holds old. A symlink to it stays.
func removeFile(path string, old content) error {
	if !holds(path, old) {
		return ErrChanged
	}
	return writeProblem(path, os.Remove(Resolve(path)))
}

func holds(path string, want content) bool {
	now, err := readFile(path)
	return err == nil && now.equal(want)
}

// CheckWritable returns the [engine.Problem] that would keep an existing file from being edited.
func CheckWritable(path string) error {
	if _, err := checkWritable(path); !errors.Is(err, fs.ErrNotExist) {
		return writeProblem(path, err)
	}
	return nil
}

// checkWritable keeps a rename from getting around a read-only file, even for root.
func checkWritable(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode()&0o200 == 0 {
		return nil, fs.ErrPermission
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	return info, file.Close()
}

// writeTemp makes a durable file beside target, with the mode and owner of like.
func writeTemp(target string, text []byte, like fs.FileInfo) (string, error) {
	dir := filepath.Dir(target)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "."+filepath.Base(target)+tempMark+"*")
	if err != nil {
		return "", err
	}
	_, err = file.Write(text)
	if err == nil && like != nil {
		keepOwner(file, like)
		err = file.Chmod(like.Mode().Perm())
	}
	if err == nil {
		err = file.Sync()
	}
	if closed := file.Close(); err == nil {
		err = closed
	}
	if err != nil {
		os.Remove(file.Name())
	}
	return file.Name(), err
}

// sweepTemps removes what a killed edit of the file left beside it.
func sweepTemps(path string) {
	dir, name := filepath.Split(Resolve(path))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+name+tempMark) {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
