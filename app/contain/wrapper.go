// Package contain runs code that Chaperone cannot read inside the system's own sandbox:
// bubblewrap on Linux, Seatbelt on macOS.
//
// The service stores the terms of a run and puts a [Wrapper.Prefix] before the command.
// That prefix is the command `chaperone contain`, which is [Main].
package contain

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/natefinch/atomic"

	"chaperone/engine/effect"
)

const (
	termsFolder = "contain"
	// setAsideFolder, in termsFolder, is never pruned: the user may have made what is there.
	setAsideFolder = "set-aside"
	// keepTerms is how long after their last use terms are kept, for a call that waits in Zed.
	keepTerms = 7 * 24 * time.Hour
)

// terms is all that decides what a contained command may touch. None of it comes from the
// command's own environment, which an agent can set.
type terms struct {
	effect.Enclosure
	// Sandbox is the path of the system's program.
	Sandbox string  `json:"sandbox"`
	Caches  []cache `json:"caches"`
}

// Wrapper is the service's side of containment. It is safe for concurrent use.
type Wrapper struct {
	dir, program string

	// testing is held during a self-test, and guards status and tested.
	testing sync.Mutex
	status  Status
	tested  time.Time

	// mu guards pruned and recent.
	mu     sync.Mutex
	pruned time.Time
	// recent has, by name, the enclosures that a killed command may have left something of.
	recent map[string]use
}

type use struct {
	enclosure effect.Enclosure
	at        time.Time
}

// New keeps terms in Chaperone's data folder. The program is the one that runs [Main]: see [Program].
func New(dataDir, program string) *Wrapper {
	return &Wrapper{dir: filepath.Join(dataDir, termsFolder), program: program, recent: map[string]use{}}
}

// Program finds the program for [New]: the smallest of Chaperone's that lies beside this one, as
// it starts soonest. It is empty if this process is none of them, and then nothing can be contained.
func Program() string {
	self, err := os.Executable()
	if err != nil || !isOwnName(filepath.Base(self)) {
		return ""
	}
	if name := filepath.Base(self); name == "chaperone" || name == "chaperone-desktop" {
		for _, smaller := range []string{"chaperone-run", "chaperone"} {
			beside := filepath.Join(filepath.Dir(self), smaller)
			if info, err := os.Stat(beside); err == nil && info.Mode().IsRegular() {
				return beside
			}
		}
	}
	return self
}

// Prefix stores an enclosure and returns the text to put before a command's program word: three
// words, quoted for a POSIX shell, and a space. Equal enclosures give equal text.
func (w *Wrapper) Prefix(e effect.Enclosure) (string, error) {
	name, err := w.store(e)
	if err != nil {
		return "", err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.recent[name] = use{e, time.Now()}
	if time.Since(w.pruned) > time.Hour {
		w.pruned = time.Now()
		w.prune()
	}
	return quote(w.program) + " " + Command + " " + quote(name) + " ", nil
}

// store returns the word by which [Main] finds the terms: their name, or their
// path where the data folder is not the account's usual one.
func (w *Wrapper) store(e effect.Enclosure) (string, error) {
	if e.Level != effect.Loose && e.Level != effect.Tight {
		return "", fmt.Errorf("unknown level of containment %q", e.Level)
	}
	if _, err := os.Stat(w.program); err != nil {
		return "", errors.New("the program chaperone was not found")
	}
	sandbox, err := findSandbox()
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(terms{e, sandbox, cachesOf(runtime.GOOS, e.Home, os.Getenv)})
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(text)
	// A name that other terms have taken is lengthened.
	for size := 4; size <= len(sum); size++ {
		name := string(e.Level) + "-" + hex.EncodeToString(sum[:size])
		file := filepath.Join(w.dir, name)
		stored, err := os.ReadFile(file)
		switch {
		case err != nil || !json.Valid(stored):
			if err = os.MkdirAll(w.dir, 0o700); err == nil {
				err = atomic.WriteFile(file, bytes.NewReader(text))
			}
		case bytes.Equal(stored, text):
			err = os.Chtimes(file, time.Time{}, time.Now())
		default:
			continue
		}
		if err != nil {
			return "", fmt.Errorf("store the terms of containment: %w", err)
		}
		if w.dir == usualFolder() {
			return name, nil
		}
		return file, nil
	}
	return "", errors.New("store the terms of containment: every name is taken")
}

func (w *Wrapper) prune() {
	entries, _ := os.ReadDir(w.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name() != setAsideFolder && time.Since(info.ModTime()) > keepTerms {
			_ = os.RemoveAll(filepath.Join(w.dir, entry.Name()))
		}
	}
}

// usualFolder is where terms lie for an account that sets no variables, or empty if its home is unknown.
func usualFolder() string {
	home := accountHome()
	if home == "" {
		return ""
	}
	return filepath.Join(usualDataDir(runtime.GOOS, home), termsFolder)
}

// usualDataDir repeats what package settingswatch knows, as importing that would double the wrapper's start.
func usualDataDir(goos, home string) string {
	if goos == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "Chaperone", "data")
	}
	return filepath.Join(home, ".local", "share", "chaperone")
}

// load reads the terms that a prefix names, and says in which folder they lie.
func load(name string) (t terms, dir string, err error) {
	file := name
	if !filepath.IsAbs(file) {
		file = filepath.Join(usualFolder(), filepath.Base(name))
	}
	level := termsName().FindStringSubmatch(name)
	if level == nil || !filepath.IsAbs(file) {
		return t, "", fmt.Errorf("%q names no terms", name)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return t, "", fmt.Errorf("read the terms: %w", err)
	}
	if json.Unmarshal(text, &t) != nil || string(t.Level) != level[1] || !filepath.IsAbs(t.Sandbox) {
		return t, "", fmt.Errorf("the terms in %s are damaged", file)
	}
	return t, filepath.Dir(file), nil
}

// Tidy removes from projects what killed commands left there. Zed's sandbox kills the process
// that would do so, so the service calls this every few seconds. It leaves running commands alone.
func (w *Wrapper) Tidy() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, u := range w.recent {
		if time.Since(u.at) > time.Hour {
			delete(w.recent, name)
		}
		tidy(u.enclosure, w.dir)
	}
}
