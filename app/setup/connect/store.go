// Package connect routes Zed's providers and external agents through Chaperone
// by editing Zed's settings, takes those edits back, and says what is guarded.
package connect

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"chaperone/engine"
	"chaperone/settingswatch"
)

const (
	storeName    = "connections.json"
	storeVersion = 1
	secretBytes  = 16
	// lockWait is how long another process may take over its change of the connections.
	lockWait = 30 * time.Second
)

// Store holds the gateway's address and what each connection replaced, in a
// private file that the service and the commands share. It is safe for concurrent use.
type Store struct {
	locations settingswatch.Locations
	path      string
	changes   settingswatch.Signal

	mu    sync.Mutex // guards the rest
	state state
	// info describes the file that state was read from.
	info      fs.FileInfo
	signalled map[string]time.Time
}

// state is the content of the file.
type state struct {
	Version int `json:"version"`
	// Port and Secret never change while a provider is connected, as Zed files its key under the URL.
	Port    int      `json:"port"`
	Secret  string   `json:"secret"`
	Records []record `json:"connections"`
	// Reliance is set while Zed's sandbox is off in favour of Chaperone's containment.
	Reliance *record `json:"reliance,omitempty"`
	// Keyed holds the gateway's URLs under which Zed kept a key when they were disconnected, each with the real URL of that time.
	Keyed map[string]string `json:"keyed,omitempty"`
	// Files says, for each settings file with a connection, what else must be taken back.
	Files map[string]*traces `json:"files,omitempty"`
}

// record is one connection.
type record struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	// Upstream is a provider's real URL.
	Upstream string `json:"upstream,omitempty"`
	File     string `json:"file"`
	// Path leads to the provider's or the agent's object.
	Path []string `json:"path"`
	// Replaced holds the keys that were set there, each with its former value as it
	// was written, or with "" if it had none.
	Replaced map[string]string `json:"replaced"`
	// KeyCopied is set if the provider's key was copied to the gateway's address in the keyring.
	KeyCopied bool `json:"key_copied,omitempty"`
	// Ending is set while the connection is being taken out of Zed's settings,
	// so that its absence there does not look like a fault.
	Ending bool `json:"ending,omitempty"`
}

// Open reads the store, and makes it on first use. A damaged one is set aside. Where
// nothing can be written, it starts in memory and is stored with the first connection.
func Open(l settingswatch.Locations) (*Store, error) {
	s := &Store{
		locations: l, path: filepath.Join(l.DataDir, storeName),
		signalled: map[string]time.Time{},
	}
	if _, err := s.read(); err == nil {
		return s, nil
	}
	secret := make([]byte, secretBytes)
	_, _ = rand.Read(secret) // it never fails
	fresh := state{Port: freePort(), Secret: hex.EncodeToString(secret)}
	err := s.locked(func() error {
		switch _, err := s.read(); {
		case errors.Is(err, errDamaged):
			if err := os.Rename(s.path, s.path+damagedMark+strconv.FormatInt(time.Now().UnixNano(), 10)); err != nil {
				return err
			}
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
		return s.write(fresh)
	})
	// A list that is there but may not be read must not be taken for an empty one.
	if _, unread := s.read(); settingswatch.Unwritable(err) && (errors.Is(unread, fs.ErrNotExist) || errors.Is(unread, errDamaged)) {
		s.state = fresh
	} else if err != nil {
		return nil, err
	}
	return s, nil
}

// Path names the store's file, as the problems about it do.
func (s *Store) Path() string { return s.path }

// damagedMark is in the name of a store that was set aside.
const damagedMark = ".damaged-"

var errDamaged = errors.New("the list of connections is damaged")

// read returns the file's state, which is shared and must not be changed. With
// an error it returns the last state that could be read.
func (s *Store) read() (state, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(s.path)
	if err != nil {
		return s.state, err
	}
	if s.info != nil && os.SameFile(info, s.info) && info.ModTime().Equal(s.info.ModTime()) && info.Size() == s.info.Size() {
		return s.state, nil
	}
	text, err := os.ReadFile(s.path)
	if err != nil {
		return s.state, err
	}
	var next state
	err = json.Unmarshal(text, &next)
	if next.Version > storeVersion {
		return s.state, engine.Problem{
			File: s.path, Message: "A newer Chaperone wrote this list of connections.", Fix: "Update Chaperone.",
		}
	}
	if err != nil || next.Port <= 0 || len(next.Secret) != 2*secretBytes {
		return s.state, errDamaged
	}
	s.state, s.info = next, info
	return next, nil
}

// current is the latest state that can be read. A running gateway outlives damage to the file.
func (s *Store) current() state {
	st, _ := s.read()
	return st
}

func (s *Store) write(next state) error {
	next.Version = storeVersion
	text, err := json.MarshalIndent(next, "", "  ")
	if err != nil {
		return err
	}
	if err := settingswatch.WritePrivate(s.path, append(text, '\n')); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state, s.info = next, nil
	return nil
}

// remember puts a state in force for this process alone, until the file changes.
func (s *Store) remember(next state) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = next
}

// locked runs change while no other process or goroutine changes the store. In a
// folder that takes no lock none can, so change runs without it, and its writes fail.
func (s *Store) locked(change func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(s.path + ".lock")
	err := os.MkdirAll(s.locations.DataDir, 0o700)
	if err == nil {
		_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	if err != nil && !settingswatch.Unwritable(err) {
		return engine.Problem{
			File: s.path, Message: fmt.Sprintf("The list of connections cannot be changed: %v.", err),
			Fix: "Check that its folder is writable and that no other chaperone command is stuck.",
		}
	}
	defer lock.Close()
	return change()
}

// clone returns a copy that can be changed.
func (st state) clone() state {
	st.Records, st.Keyed = slices.Clone(st.Records), maps.Clone(st.Keyed)
	files := map[string]*traces{}
	for path, t := range st.Files {
		files[path] = t.clone()
	}
	st.Files = files
	return st
}

func (st state) find(kind Kind, name string) (record, bool) {
	for _, r := range st.Records {
		if r.Kind == kind && r.Name == name {
			return r, true
		}
	}
	return record{}, false
}

// Subscribe returns a channel that is signalled when this process sees a connection
// in use. That one is made or ended shows as a change of the settings.
func (s *Store) Subscribe() (changed <-chan struct{}, cancel func()) { return s.changes.Subscribe() }
