package facts

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Git's own commands for finding changed files may run the repository's filters. So this
// file does what git does first: it compares each file's size and time with the index's record of them.

// record is what the index holds of one file.
type record struct {
	hash string
	// Git keeps the lower 32 bits of each.
	size, seconds, nanoseconds uint32
	// leftAlone is true if git is told not to look at the working file.
	leftAlone bool
}

// leftAloneFlags are assume-unchanged and skip-worktree.
const leftAloneFlags = 1<<15 | 1<<30

// records is the index in full, without its submodules.
type records struct {
	names
	of []record
	// written is when the index was. known is false if git could not list it.
	written time.Time
	known   bool
}

// touched reports whether a working file may differ from record number i.
func (r records) touched(i int, file status) bool {
	was := r.of[i]
	return !file.exists || uint32(file.size) != was.size || uint32(file.modified.Unix()) != was.seconds ||
		was.nanoseconds != 0 && uint32(file.modified.Nanosecond()) != was.nanoseconds ||
		!file.modified.Before(r.written) // a change in the same tick of the clock leaves no trace
}

func (v *view) records(repo *repository) records {
	v.askRecords(repo)
	return repo.records()
}

// askRecords has git list them in the background.
func (v *view) askRecords(repo *repository) {
	if repo.records != nil {
		return
	}
	index := statusOf(repo.gitDir+"/index", true)
	now := stamp{}.with(index)
	if known, ok := v.disk.records.lookUp(repo.root, now); ok {
		repo.records = func() records { return known }
		return
	}
	repo.records = sync.OnceValue(func() records {
		result := git(repo.root, "ls-files", "--stage", "--debug", "-z")
		listed := parseRecords(result.out)
		if listed.written, listed.known = index.modified, listed.known && result.finished; listed.known {
			v.disk.records.keep(repo.root, now, listed)
		}
		return listed
	})
	go repo.records()
}

// parseRecords reads "MODE HASH STAGE\tNAME\0" and the lines of "label: value" after it, for each file.
func parseRecords(out string) records {
	count := strings.Count(out, "\x00")
	listed := records{names: make(names, 0, count), of: make([]record, 0, count), known: true}
	until := func(end string) (text string) {
		var found bool
		text, out, found = strings.Cut(out, end)
		listed.known = listed.known && found
		return text
	}
	number := func(label, end string, base int) uint32 {
		until(label)
		n, err := strconv.ParseUint(until(end), base, 32)
		listed.known = listed.known && err == nil
		return uint32(n)
	}
	// The copies let go of git's output, which is several times as long.
	var kept strings.Builder
	kept.Grow(len(out) / 2)
	keep := func(text string) string {
		kept.WriteString(text)
		return kept.String()[kept.Len()-len(text):]
	}
	for out != "" && listed.known {
		mode, hash, _, name := until(" "), until(" "), until("\t"), until("\x00")
		r := record{hash: keep(hash), seconds: number("mtime: ", ":", 10), nanoseconds: number("", "\n", 10), size: number("size: ", "\t", 10)}
		if r.leftAlone = number("flags: ", "\n", 16)&leftAloneFlags != 0; mode != "160000" {
			listed.names, listed.of = append(listed.names, keep(name)), append(listed.of, r)
		}
	}
	return listed
}

// modified gives the tracked files that git would find changed, with their content in the index. A file whose size and time
// are those in the index is unchanged, even if it is stored encrypted. It reports false if there are too many to compare.
func (v *view) modified(repo *repository) ([]blob, bool) {
	index := v.records(repo)
	touched := make([]bool, len(index.of))
	root := openFolder(repo.root)
	defer root.close()
	inParallel(len(touched), func(i int) {
		touched[i] = !index.of[i].leftAlone && index.touched(i, root.statusOf(index.names[i]))
	})
	var files []blob
	for i, rel := range index.names {
		if touched[i] {
			files = append(files, blob{index.of[i].hash, child(repo.root, rel)})
		}
	}
	complete := index.known && len(files) <= maxInspectedFiles
	return slices.DeleteFunc(files[:min(len(files), maxInspectedFiles)], v.isUnchanged), complete
}
