//go:build desktop && (linux || windows)

package desktop

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"fyne.io/systray"

	"chaperone/app/gate"
)

var trayShown atomic.Bool

// runTray shows a tray icon with the number of waiting calls, until ctx ends.
// It is a convenience: a second start brings the window back without it.
func runTray(ctx context.Context, h *host, g *gate.Gate) {
	if !trayIsSafe() {
		return
	}
	// On Windows the icon's messages go to the thread that made it.
	runtime.LockOSThread()
	systray.Run(func() {
		systray.SetIcon(trayIcon())
		systray.SetTitle("Chaperone")
		systray.SetOnTapped(h.show)
		open := systray.AddMenuItem("Open Chaperone", "")
		waiting := systray.AddMenuItem("", "")
		systray.AddSeparator()
		quit := systray.AddMenuItem("Quit", "")
		trayShown.Store(true)
		go serveTray(ctx, h, g, open, waiting, quit)
	}, nil)
}

func serveTray(ctx context.Context, h *host, g *gate.Gate, open, waiting, quit *systray.MenuItem) {
	changed, unsubscribe := g.Subscribe()
	defer unsubscribe()
	for shown := -1; ; {
		if count := len(g.Asks()); count != shown {
			shown = count
			showWaiting(waiting, count)
		}
		select {
		case <-ctx.Done():
			return
		case _, running := <-changed:
			if !running {
				return
			}
		case <-open.ClickedCh:
			h.show()
		case <-waiting.ClickedCh:
			h.showAsks()
		case <-quit.ClickedCh:
			h.askToQuit()
		}
	}
}

func showWaiting(item *systray.MenuItem, count int) {
	text := fmt.Sprintf("%d waiting for you", count)
	if count == 0 {
		text = "Nothing is waiting"
		item.Disable()
	} else {
		item.Enable()
	}
	item.SetTitle(text)
	systray.SetTooltip("Chaperone: " + text)
}

// removeTray takes the icon away on Windows, which would go on showing it after the process has ended.
func removeTray() {
	if trayShown.Load() && runtime.GOOS == "windows" {
		systray.Quit()
	}
}
