//go:build linux

package todayzed

import (
	"cmp"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/sys/unix"

	"chaperone/engine/zedrules"
)

const (
	userFile   = "settings.json"
	globalFile = "global_settings.json"

	readAfter = 100 * time.Millisecond
	lookEvery = 2 * time.Second
)

// settings holds what was last read from Zed's two files.
type settings struct {
	folder string

	mu    sync.Mutex
	files map[string]gjson.Result
	// changed is closed, and replaced, at each read.
	changed chan struct{}
}

func followSettings(folder string) *settings {
	s := &settings{folder: folder, files: map[string]gjson.Result{}, changed: make(chan struct{})}
	s.follow(globalFile)
	s.follow(userFile)
	return s
}

// follow watches the inode that the file has when it is first found. An event makes
// it read whatever is then at the path. Once that inode is gone, no event comes.
func (s *settings) follow(name string) {
	inotify, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		log.Fatal(err)
	}
	found := func() bool {
		_, err := unix.InotifyAddWatch(inotify, filepath.Join(s.folder, name), unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_DELETE_SELF|unix.IN_MOVE_SELF)
		s.read(name)
		return err == nil
	}
	watching := found()
	go func() {
		for ; !watching; watching = found() {
			time.Sleep(lookEvery)
		}
		for events := make([]byte, 1<<16); ; s.read(name) {
			// The events are taken only after the wait, so that one read serves them all.
			for {
				if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(inotify), Events: unix.POLLIN}}, -1); n > 0 {
					break
				}
			}
			time.Sleep(readAfter)
			_, _ = unix.Read(inotify, events)
		}
	}()
}

// read keeps the former settings if the file is missing or broken.
func (s *settings) read(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, err := os.ReadFile(filepath.Join(s.folder, name))
	if err != nil {
		return
	}
	if text, err = hujson.Standardize(text); err == nil {
		s.files[name] = gjson.ParseBytes(text)
		close(s.changed)
		s.changed = make(chan struct{})
	}
}

// now returns the settings, and a channel that is closed when they may have changed.
func (s *settings) now() (layers, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	user := s.files[userFile]
	return layers{s.files[globalFile], user, user.Get("stable"), user.Get("linux")}, s.changed
}

// save sets values in settings.json by replacing the file. A key that ends in .-1 appends to a list.
func (s *settings) save(edits ...edit) {
	path := filepath.Join(s.folder, userFile)
	text, err := os.ReadFile(path)
	if err == nil {
		text, err = hujson.Standardize(text)
	}
	for _, e := range edits {
		if err == nil {
			text, err = sjson.SetBytes(text, e.key, e.value)
		}
	}
	if err == nil {
		err = cmp.Or(os.WriteFile(path+".new", text, 0o600), os.Rename(path+".new", path))
	}
	if err != nil {
		log.Fatal(err)
	}
}

type edit struct {
	key   string
	value any
}

// layers are the places that can hold settings, lowest first.
type layers []gjson.Result

// get returns the value of the highest layer that has one.
func (l layers) get(key string) (value gjson.Result) {
	for _, layer := range l {
		if v := layer.Get(key); v.Exists() {
			value = v
		}
	}
	return value
}

// list joins the lists of all layers.
func (l layers) list(key string) (all []string) {
	for _, layer := range l {
		for _, item := range layer.Get(key).Array() {
			all = append(all, cmp.Or(item.Get("resolved").Str, item.Str))
		}
	}
	return all
}

func (l layers) rules() *zedrules.Set {
	all := make([]zedrules.Permissions, len(l))
	for i, layer := range l {
		_ = json.Unmarshal([]byte(layer.Get("agent.tool_permissions").Raw), &all[i]) // most layers have none
	}
	return zedrules.Compile(zedrules.Merge(all...))
}
