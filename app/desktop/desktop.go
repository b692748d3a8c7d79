// Package desktop runs the service with a window. Wails is linked only under the
// build tag "desktop"; without it [Included] is false and [Run] fails.
package desktop

import (
	"slices"

	"chaperone/app/setup/autostart"
)

// Wanted reports whether the arguments ask for the window, and not for a command.
func Wanted(args []string) bool {
	return len(args) == 0 || slices.Equal(args, []string{autostart.HiddenFlag})
}
