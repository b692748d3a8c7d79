package screens

import (
	"errors"
	"io/fs"
	"os"
)

// FirstRun serves the screen that leads a new user to a guarded Zed.
type FirstRun struct{ env *Env }

// firstRunNeeded reports whether the window opens on that screen.
func firstRunNeeded(env *Env) bool {
	_, err := os.Lstat(env.Locations.Policy)
	return errors.Is(err, fs.ErrNotExist)
}
