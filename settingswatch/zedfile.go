package settingswatch

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"chaperone/settingswatch/grants/mark"
	"chaperone/settingswatch/reload"
	"chaperone/settingswatch/zed"
)

// Placeholder is the text of a file of Zed's that holds no settings. Chaperone reads
// it as a missing file. Zed needs it, as it keeps the last text of a file that disappears.
const Placeholder = "// Chaperone made this file, and removes it again while it is empty.\n{}\n"

// lockWait is how long another Chaperone process may take over its write.
const lockWait = 10 * time.Second

var errLocked = errors.New("another Chaperone is stuck while it writes there")

// isZeds reports whether a file is one that Zed follows, and so must keep its inode.
func isZeds(path string) bool {
	name := filepath.Base(path)
	return name == zed.GlobalName || name == zed.SettingsName
}

// ownPart separates a file into what the user wrote and the grants in it.
func ownPart(path string, file content) (own content, grants []mark.Entry) {
	if filepath.Base(path) == zed.GlobalName {
		file.text, grants = mark.Split(file.text)
	}
	if string(file.text) == Placeholder {
		return content{}, grants
	}
	return file, grants
}

// Rewrite gives one of Zed's files the text that edit makes of its present one, which
// is nil for a missing file. The file keeps its inode. If someone else saves it
// meanwhile, edit is called again. A failure to read or write is an [engine.Problem].
func Rewrite(path string, edit func(text []byte) ([]byte, error)) error {
	return retry(func() error {
		return takeTurn(path, func() error {
			file, err := readFile(path)
			if err != nil {
				return ReadProblem(path, err)
			}
			text, err := edit(file.text)
			switch {
			case err != nil || file.equal(contentOf(text)):
				return err
			case !file.exists:
				return replaceFile(path, file, text)
			}
			return writeProblem(path, overwrite(path, file, text))
		})
	})
}

// takeTurn runs work while no other goroutine or Chaperone process writes one of
// Zed's files, after repairing a write that was cut short.
func takeTurn(path string, work func() error) error {
	writes.Lock()
	defer writes.Unlock()
	unlock, err := lockFolder(filepath.Dir(path))
	for deadline := time.Now().Add(lockWait); errors.Is(err, errLocked) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
		unlock, err = lockFolder(filepath.Dir(path))
	}
	switch {
	case err == nil:
		defer unlock()
		err = repair(path)
	case !exists(filepath.Dir(path)): // a new file appears in one step
		err = nil
	}
	if err != nil {
		return writeProblem(path, err)
	}
	return work()
}

// readWhole reads a file of the user's. It waits for a write that is under way,
// and repairs one that was cut short.
func readWhole(path string) (file content, err error) {
	file, err = readFile(path)
	if isZeds(path) && exists(journalPath(path)) {
		// A file that cannot be repaired is reported as it reads.
		_ = takeTurn(path, func() error {
			file, err = readFile(path)
			return nil
		})
	}
	return file, err
}

// ReadZed returns the text of one of Zed's files with any grants, and nil if it is missing.
func ReadZed(path string) ([]byte, error) {
	file, err := readWhole(path)
	if err != nil {
		return nil, ReadProblem(path, err)
	}
	return file.text, nil
}

// CheckRewrite returns the [engine.Problem] that would keep [Rewrite] from giving
// the file that text. It leaves the file alone.
func CheckRewrite(path string, text []byte) error {
	if err := CheckWritable(path); err != nil {
		return err
	}
	temp, err := writeTemp(path, text, nil)
	if err == nil {
		err = os.Remove(temp)
	}
	return writeProblem(path, err)
}

// KeepGlobal makes global_settings.json if it is missing. Zed looks for a missing
// file only every two seconds, which is too late for a grant.
func (l Locations) KeepGlobal() error {
	return Rewrite(l.ZedGlobal, func(text []byte) ([]byte, error) {
		if text == nil {
			return []byte(Placeholder), nil
		}
		return text, nil
	})
}

// farewell is the time that Zed gets to read that a file holds nothing any more.
const farewell = 500 * time.Millisecond

// DropPlaceholder removes a file that holds the [Placeholder] and nothing else, unless
// a Zed may be following it, which would then be blind to the file until it restarts.
// A file that stays does no harm, so no failure is reported.
func DropPlaceholder(path string) {
	file, err := readFile(path)
	if err != nil || string(file.text) != Placeholder || reload.InUse(path) {
		return
	}
	// A Zed that was not found shows itself by reading the file when it changes.
	if reload.WasRead(path) {
		file.modified = time.Now()
		_ = os.Chtimes(path, time.Time{}, file.modified)
	}
	waitUntilAged(file, farewell)
	_ = takeTurn(path, func() error {
		if reload.WasRead(path) {
			return nil
		}
		return removeFile(path, file)
	})
}
