//go:build desktop && !linux && !windows

package desktop

import (
	"context"

	"chaperone/app/gate"
)

// On macOS the tray library and Wails both want the main thread. The Dock's icon does the job there.
func runTray(context.Context, *host, *gate.Gate) {}

func removeTray() {}
