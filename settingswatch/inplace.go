package settingswatch

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const (
	// page is the most that a killed process writes whole or not at all.
	page = 4096
	// sector is the most that a disk writes whole or not at all when the power fails.
	sector = 512
	// unreadable is no UTF-8. Zed passes over a file that holds it, and keeps its settings.
	unreadable = 0xff
)

// journal is a write that is under way. It lies in Zed's folder for as long, and not
// beside a symlink's target, which may be in a project where an agent could forge it.
type journal struct{ Before, After []byte }

func journalPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".chaperone-journal")
}

// overwrite gives a file new text in place, provided that it still holds old.
// The caller has its turn.
func overwrite(path string, old content, text []byte) error {
	if _, err := checkWritable(path); errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	if len(old.text) == 0 {
		waitUntilAged(old, refillWait)
	}
	err := journal{old.text, text}.save(journalPath(path))
	// A full disk must not keep a grant or a connection in force. Taking one out
	// needs no room, and within one page it cannot be left half done.
	_, _, onePage := difference(old.text, padded(text, len(old.text)))
	if err != nil && (!diskFull(err) || len(text) > len(old.text) || !onePage) {
		return err
	}
	if err := swapText(path, old.text, text, err == nil); err != nil {
		_ = repair(path) // if this fails too, the journal stays for the next try
		return err
	}
	_ = os.Remove(journalPath(path)) // one that stays is found to be done
	return nil
}

func (j journal) save(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = json.NewEncoder(file).Encode(j); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// swapText compares and writes while it keeps other programs out, as far as the system can.
func swapText(path string, old, text []byte, journaled bool) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	defer file.Close()
	admit := keepOthersOut(file)
	now, err := io.ReadAll(io.LimitReader(file, int64(len(old))+1))
	if err == nil && !bytes.Equal(now, old) {
		err = ErrChanged
	}
	if err == nil {
		err = writeOver(file, old, text, journaled)
	}
	// Zed saves by a rename, which leaves this write in a file that is gone.
	if err == nil && !isAt(file, path) {
		err = ErrChanged
	}
	admit()
	if err != nil {
		return err
	}
	return file.Sync()
}

func isAt(file *os.File, path string) bool {
	opened, err := file.Stat()
	named, namedErr := os.Stat(path)
	return err == nil && namedErr == nil && os.SameFile(opened, named)
}

// writeOver turns old into text. After each step the file is one of the two with
// spaces at its end, or unreadable. It is never empty, and never a mixture that parses.
func writeOver(file *os.File, old, text []byte, journaled bool) (err error) {
	write := func(part []byte, at int) {
		if err == nil {
			_, err = file.WriteAt(part, int64(at))
		}
	}
	from, to := padded(old, len(text)), padded(text, len(old))
	write(from[len(old):], len(old)) // a full disk shows here, before anything is lost
	if start, end, onePage := difference(from, to); onePage {
		write(to[start:end], start)
	} else {
		write([]byte{unreadable}, start)
		write(to[start+1:end], start+1)
		write(to[start:start+1], start)
	}
	if err == nil && !journaled {
		err = file.Sync() // or a power cut could keep the new length with the old text
	}
	if err == nil && len(text) < len(old) {
		err = file.Truncate(int64(len(text)))
	}
	return err
}

func padded(text []byte, length int) []byte {
	return slices.Concat(text, bytes.Repeat([]byte(" "), max(length-len(text), 0)))
}

// difference finds the span in which b differs from a. It is at least as long as a.
func difference(a, b []byte) (start, end int, onePage bool) {
	for end = len(a); end > 0 && a[end-1] == b[end-1]; {
		end--
	}
	for start < end && a[start] == b[start] {
		start++
	}
	return start, end, start == end || start/page == (end-1)/page
}

// repair settles a write that was cut short: one that got all its text into the file
// is finished, and any other taken back. A file that someone has saved since is left alone.
// The caller has its turn.
func repair(path string) error {
	stored, err := os.ReadFile(journalPath(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	file, err := readFile(path)
	if err != nil {
		return err
	}
	// A journal that is itself cut short was written before the file was touched.
	var j journal
	if json.Unmarshal(stored, &j) == nil && file.exists && j.explains(file.text) {
		text := j.Before
		if len(file.text) < len(j.Before) || bytes.Equal(file.text, padded(j.After, len(file.text))) {
			text = j.After
		}
		if !bytes.Equal(file.text, text) {
			if err := swapText(path, file.text, text, true); err != nil {
				return err
			}
		}
	}
	return os.Remove(journalPath(path))
}

// explains reports whether a text is what the write, or its repair, can have left
// behind: each sector is as before or as after it.
func (j journal) explains(text []byte) bool {
	shortest, longest := min(len(j.Before), len(j.After)), max(len(j.Before), len(j.After))
	if len(text) < shortest || len(text) > longest {
		return false
	}
	fits := func(version []byte, start int) bool {
		for i := start; i < min(start+sector, len(text)); i++ {
			// Space that was added but never filled reads as zeros.
			if text[i] != version[i] && text[i] != unreadable && (text[i] != 0 || i < shortest) {
				return false
			}
		}
		return true
	}
	before, after := padded(j.Before, longest), padded(j.After, longest)
	for start := 0; start < len(text); start += sector {
		if !fits(before, start) && !fits(after, start) {
			return false
		}
	}
	return true
}
