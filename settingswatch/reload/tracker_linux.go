package reload

import (
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Tracker tells from the watches of Zed's process whether it follows its two files.
//
// It also holds each file open. A replaced inode then lives on with Zed's watch on it,
// and touching it makes Zed load the path again. So a Zed that follows at any moment
// of a Tracker's life follows for the rest of it. It is safe for concurrent use.
type Tracker struct {
	mu               sync.Mutex // guards the rest
	settings, global tracked
	// sender is a Zed that is known by its requests and not by its name.
	sender        process
	senderStarted string
	// sightings holds the last look at each Zed's watches.
	sightings map[string]sighting
	// looked is when the states were found, and asked when the sender was last looked for.
	looked, asked time.Time
	closed        bool
}

// tracked is one file.
type tracked struct {
	// target is path without symlinks. Zed resolves them once, and loads that.
	path, target string
	// current is nil for a missing file. former holds those that it replaced, while they are watched.
	current   *inode
	former    []*inode
	folderKey string
	// rung describes the file as it was when the former inodes were last touched.
	rung  fs.FileInfo
	state State
	// behind is true from when Zed is seen to be blind until it has been told to catch up.
	behind bool
}

// sighting is which of the files and folders one process was seen to watch.
type sighting struct {
	// keys is nil for a process that uses no inotify.
	keys map[string]bool
	at   time.Time
	took time.Duration
}

// inode is a file that is held open, but not for reading or writing.
type inode struct {
	file *os.File
	info fs.FileInfo
	key  string
}

func hold(path string) *inode {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return nil
	}
	i := &inode{file: file}
	if i.info, err = file.Stat(); err != nil {
		file.Close()
		return nil
	}
	i.key = watchKey(i.path())
	return i
}

func (i *inode) path() string { return "/proc/self/fd/" + strconv.Itoa(int(i.file.Fd())) }

// touch sends an event to whoever watches the inode, by giving it the mode that it has.
func (i *inode) touch() {
	if info, err := i.file.Stat(); err == nil {
		_ = os.Chmod(i.path(), info.Mode()) // only the owner may
	}
}

// Track begins to track settings.json and global_settings.json, which need not exist.
func Track(settings, global string) *Tracker {
	t := &Tracker{settings: tracked{path: settings}, global: tracked{path: global}}
	t.Ring()
	return t
}

func (t *Tracker) files() []*tracked {
	if t.closed {
		return nil
	}
	return []*tracked{&t.settings, &t.global}
}

// Ring passes any change of the files on to a Zed that watches a replaced inode.
func (t *Tracker) Ring() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ring()
}

func (t *Tracker) ring() {
	for _, f := range t.files() {
		info, err := os.Stat(f.path)
		if err != nil {
			continue
		}
		replaced := f.current == nil || !os.SameFile(info, f.current.info)
		if replaced {
			f.holdCurrent()
			t.looked, t.sightings = time.Time{}, nil
		}
		if replaced || !info.ModTime().Equal(f.rung.ModTime()) || info.Size() != f.rung.Size() {
			for _, i := range f.former {
				i.touch()
			}
		}
		f.rung = info
	}
}

// holdCurrent holds the file that is now at the path, and lets go of those that are of no more use.
func (f *tracked) holdCurrent() {
	target, _ := filepath.EvalSymlinks(f.path)
	if f.current != nil {
		f.former = append(f.former, f.current)
	}
	f.current = hold(f.path)
	moved := target != "" && target != f.target
	f.former = slices.DeleteFunc(f.former, func(i *inode) bool {
		useless := moved || f.current != nil && os.SameFile(i.info, f.current.info) || !watchedByAny(i.key)
		if useless {
			i.file.Close()
		}
		return useless
	})
	if target != "" {
		f.target, f.folderKey = target, watchKey(filepath.Dir(target))
	}
}

// Look says how Zed follows the files now.
func (t *Tracker) Look() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.look(0)
}

// Tend is [Tracker.Look] for the service, with states that may be maxAge old unless
// a file was replaced. It has a Zed that follows again catch up, and confirms the changes.
func (t *Tracker) Tend(maxAge time.Duration) Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	if noted(t.settings.path) && t.settings.state == Follows || noted(t.global.path) && t.global.state == Follows {
		maxAge = 0
	}
	status := t.look(maxAge)
	for _, f := range t.files() {
		// A Zed that has opened its settings folder follows again, but reads only at the next event.
		if f.state == Follows && f.behind && f.current != nil {
			f.current.touch()
		}
		if f.state == Follows && noted(f.path) {
			_ = unix.Removexattr(f.path, changeAttribute) // which is such an event too
		}
		f.behind = f.state == Blind || f.behind && f.state != Follows
	}
	return status
}

func (t *Tracker) look(maxAge time.Duration) Status {
	if t.ring(); time.Since(t.looked) > maxAge {
		found := zeds(filepath.Dir(t.global.path))
		if t.senderRuns() && len(found) == 0 {
			found = append(found, t.sender)
		}
		sightings := map[string]sighting{}
		for _, zed := range found {
			id := string(zed) + " " + zed.started()
			if sightings[id] = t.sightings[id]; t.outdated(sightings[id]) {
				sightings[id] = t.sight(zed)
			}
		}
		for _, f := range t.files() {
			f.state = Unknown
			for _, s := range sightings {
				f.state = max(f.state, f.stateIn(s))
			}
		}
		t.looked, t.sightings = time.Now(), sightings
	}
	file := func(f tracked) File { return File{f.path, f.state, unconfirmed(f.path)} }
	return Status{file(t.settings), file(t.global)}
}

func (t *Tracker) sight(zed process) sighting {
	s := sighting{at: time.Now()}
	if watches := zed.watches(); watches != "" {
		s.keys = map[string]bool{}
		for _, f := range t.files() {
			s.keys[f.folderKey] = strings.Contains(watches, f.folderKey)
			for _, i := range f.inodes() {
				s.keys[i.key] = strings.Contains(watches, i.key)
			}
		}
	}
	s.took = time.Since(s.at)
	return s
}

// outdated reports whether a process's watches must be read again, which takes a
// tenth of a second for 20,000 folders. A watch on an inode lasts while that is held.
// Any other finding can change, and is renewed if it matters and as often as is cheap.
func (t *Tracker) outdated(s sighting) bool {
	const leisure = 20
	return s.keys == nil || slices.ContainsFunc(t.files(), func(f *tracked) bool {
		switch {
		case f.watchedIn(s):
			return false
		case f.state == Pending, f.state == Follows && noted(f.path):
			return true
		}
		return (f == &t.global || unconfirmed(f.path)) && time.Since(s.at) > leisure*s.took
	})
}

func (f *tracked) inodes() []*inode {
	if f.current == nil {
		return f.former
	}
	return append(slices.Clone(f.former), f.current)
}

func (f *tracked) watchedIn(s sighting) bool {
	return slices.ContainsFunc(f.inodes(), func(i *inode) bool { return s.keys[i.key] })
}

// stateIn judges one process's watches. One on the folder serves too: older Zeds
// have it always, and today's while the folder is open as a project.
func (f *tracked) stateIn(s sighting) State {
	switch made, _ := times(f.path); {
	case s.keys == nil || made.IsZero() || f.current == nil || f.current.key == "" || f.folderKey == "":
		return Unknown
	case f.watchedIn(s) || s.keys[f.folderKey]:
		return Follows
	case polled(f.path):
		return Polls
	case time.Since(made).Abs() < PendingFor:
		return Pending
	}
	return Blind
}

// Heard says that Zed has sent a request from one address of this computer to another.
// That finds a Zed which runs under an unusual name.
func (t *Tracker) Heard(from, to string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.asked) < time.Second || t.senderRuns() {
		return
	}
	t.asked = time.Now()
	client, clientErr := netip.ParseAddrPort(from)
	server, serverErr := netip.ParseAddrPort(to)
	if clientErr != nil || serverErr != nil {
		return
	}
	if sender, ok := clientOf(client, server); ok {
		t.sender, t.senderStarted, t.looked = sender, sender.started(), time.Time{}
	}
}

func (t *Tracker) senderRuns() bool {
	return t.senderStarted != "" && t.sender.started() == t.senderStarted
}

// Close lets go of the files. A Zed that watches a replaced one is blind from then on.
func (t *Tracker) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.files() {
		for _, i := range f.inodes() {
			i.file.Close()
		}
	}
	t.closed = true
}
