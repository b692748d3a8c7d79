package grants

import (
	"bytes"

	"chaperone/settingswatch"
	"chaperone/settingswatch/grants/mark"
	"chaperone/settingswatch/jsonc"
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
	found, err := write(l.ZedGlobal, nil)
	return len(found), err
}

// write replaces the grants in the file, and returns those that were there.
func write(path string, wanted []mark.Entry) (found []mark.Entry, err error) {
	err = settingswatch.Rewrite(path, func(text []byte) (own []byte, err error) {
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
	return found, err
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
