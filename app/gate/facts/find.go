package facts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"chaperone/engine/effect"
)

// maxFolders is how many folders one search visits before it gives up.
const maxFolders = 20_000

// notEntered are folders of downloaded packages and git's own store. They are
// large, and their sample keys and .env files are nobody's secrets.
var notEntered = map[string]bool{".git": true, "node_modules": true, "site-packages": true, "__pycache__": true}

type folderKey struct {
	path    string
	matcher effect.Matcher
}

// folder is what one folder holds, as far as a search cares.
type folder struct {
	matches, links, folders []string
}

// Find costs one stat for each folder that has not changed since the last search.
// It matches a symlink by its own name and by its target's, and enters none.
func (v *view) Find(dir string, m effect.Matcher) ([]string, bool) {
	if notEntered[filepath.Base(dir)] {
		return nil, true
	}
	var found []string
	queue := []string{dir}
	for visited := 0; len(queue) > 0; visited++ {
		if visited == maxFolders {
			return found, false
		}
		next := queue[0]
		content, ok := v.disk.folders.get(folderKey{next, m}, stampOf(next), func() (folder, bool) { return readFolder(next, m) })
		if !ok {
			return found, false
		}
		found = append(found, content.matches...)
		for _, link := range content.links {
			if m.Match(v.Resolve(link)) {
				found = append(found, link)
			}
		}
		queue = append(queue[1:], content.folders...)
	}
	return found, true
}

func readFolder(dir string, m effect.Matcher) (folder, bool) {
	entries, err := os.ReadDir(filepath.FromSlash(dir))
	// A folder that is closed to us is closed to the agent too.
	if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrNotExist) {
		return folder{}, false
	}
	var content folder
	for _, entry := range entries {
		switch p := child(dir, entry.Name()); {
		case entry.IsDir() && !notEntered[entry.Name()]:
			content.folders = append(content.folders, p)
		case m.Match(p):
			content.matches = append(content.matches, p)
		case entry.Type()&fs.ModeSymlink != 0:
			content.links = append(content.links, p)
		}
	}
	return content, true
}
