//go:build !desktop

package desktop

import (
	"errors"
	"io/fs"
)

// Included reports whether this program has a window.
const Included = false

// Run fails, as this program has no window.
func Run(fs.FS, string, []string) error { return errors.New("this program was built without a window") }
