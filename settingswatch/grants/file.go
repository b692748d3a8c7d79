package grants

import (
	"bytes"
	"os"
	"time"

	"chaperone/settingswatch"
	"chaperone/settingswatch/grants/mark"
	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/reload"
)

// Check counts the grants in the file, and returns the [engine.Problem] that would
// keep another from being written. It leaves the file alone.
func Check(l settingswatch.Locations) (count int, err error) {
	text, err := settingswatch.ReadZed(l.ZedGlobal)
	if err != nil {
		return 0, err
	}
	own, found := mark.Split(text)
	if text, err = mark.Add(own, []mark.Entry{{Tool: "terminal", Value: "^ls$"}}); err != nil {
		return len(found), settingswatch.ReadProblem(l.ZedGlobal, err)
	}
	return len(found), settingswatch.CheckRewrite(l.ZedGlobal, text)
}

// Clear removes every grant from the file, and counts them.
func Clear(l settingswatch.Locations) (count int, err error) {
	found, _, err := write(l.ZedGlobal, nil)
	if err == nil && len(found) > 0 {
		reload.NoteChange(l.ZedGlobal)
	}
	return len(found), err
}

// write replaces the grants in the file, and returns those that were there.
// at is when Zed could first see the change, which is before it has reached the disk.
func write(path string, wanted []mark.Entry) (found []mark.Entry, at time.Time, err error) {
	err = settingswatch.Rewrite(path, func(text []byte) (own []byte, err error) {
		at = time.Now()
		if own, found = mark.Split(text); len(wanted)+len(found) == 0 {
			return text, stranded(path, text)
		}
		if own == nil {
			own = []byte(settingswatch.Placeholder)
		}
		if text, err = mark.Add(own, wanted); err != nil {
			return nil, settingswatch.ReadProblem(path, err)
		}
		return text, nil
	})
	if info, err := os.Stat(path); err == nil && info.ModTime().After(at) && info.ModTime().Before(time.Now()) {
		at = info.ModTime()
	}
	return found, at, err
}

// stranded reports a file that holds grants but cannot be parsed, so that they cannot be removed.
func stranded(path string, text []byte) error {
	r := jsonc.Report{File: path}
	if bytes.Contains(text, []byte(mark.Name)) {
		r.Parse(text)
	}
	if r.Broken {
		return r.Problems[0]
	}
	return nil
}
