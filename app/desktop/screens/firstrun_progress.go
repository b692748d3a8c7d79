package screens

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"chaperone/settingswatch"
)

// progressFile names the step of a first run that has begun and not ended. The policy cannot tell, as the second step makes it.
func (e *Env) progressFile() string { return filepath.Join(e.Locations.DataDir, "first-run") }

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// firstRunNeeded reports whether the window opens on that screen.
func firstRunNeeded(env *Env) bool {
	_, err := os.Lstat(env.progressFile())
	return err == nil || missing(env.Locations.Policy)
}

// Reached returns the step at which to resume, or "" to begin at the first.
func (f *FirstRun) Reached() string {
	if missing(f.env.Locations.Policy) {
		return ""
	}
	step, _ := os.ReadFile(f.env.progressFile()) // mostly there is none
	return string(step)
}

// Reach notes the step that is on show. A set-up that is run again is not resumed.
func (f *FirstRun) Reach(step string) {
	if !firstRunNeeded(f.env) {
		return
	}
	if err := settingswatch.WritePrivate(f.env.progressFile(), []byte(step)); err != nil {
		slog.Warn("the first run will not resume after a restart", "error", err)
	}
}

// Finish keeps the screen from coming back, and makes the policy file if nothing else has.
func (f *FirstRun) Finish() error {
	if err := os.Remove(f.env.progressFile()); err != nil && !missing(f.env.progressFile()) {
		return err
	}
	if !missing(f.env.Locations.Policy) {
		return nil
	}
	return settingswatch.Change{Path: f.env.Locations.Policy, After: []byte("{}\n")}.Apply()
}
