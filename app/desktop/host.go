//go:build desktop

package desktop

import (
	"context"
	"log/slog"
	"os"
	goruntime "runtime"
	"sync"
	"sync/atomic"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"chaperone/app/desktop/screens"
	"chaperone/app/setup/autostart"
)

// host is the desktop as Wails offers it. Its methods wait until Wails has started.
type host struct {
	ready chan struct{}
	ctx   context.Context // set before ready is closed

	// quitting is set once the user or a signal has settled on quitting, and ended once the window is gone.
	quitting, ended atomic.Bool

	// ending guards noRestart, which calls off the restart after a crash.
	ending    sync.Mutex
	noRestart func()
}

func newHost() *host { return &host{ready: make(chan struct{})} }

func (h *host) started(ctx context.Context) {
	h.ctx = ctx
	close(h.ready)
}

func (h *host) wails() context.Context {
	<-h.ready
	return h.ctx
}

// restartAfterCrash waits for Wails, as a window that cannot even open is not worth restarting.
func (h *host) restartAfterCrash() {
	h.wails()
	h.ending.Lock()
	defer h.ending.Unlock()
	if h.ended.Load() {
		return
	}
	var err error
	if h.noRestart, err = autostart.RestartAfterCrash(); err != nil {
		slog.Warn("a crash will not restart the window", "error", err)
	}
}

// end notes that the window is gone, and that this is no crash.
func (h *host) end() {
	h.ending.Lock()
	defer h.ending.Unlock()
	if h.ended.Store(true); h.noRestart != nil {
		h.noRestart()
	}
}

// startFolder is where a file dialog opens. Other systems remember one. GTK would show the
// recent files, where it accepts no typed folder, or save wherever the program was started.
func startFolder() string {
	if goruntime.GOOS != "linux" {
		return ""
	}
	home, _ := os.UserHomeDir() // the service does not start without one
	return home
}

func (h *host) PickFolder(title string) (string, error) {
	return runtime.OpenDirectoryDialog(h.wails(), runtime.OpenDialogOptions{Title: title, DefaultDirectory: startFolder(), CanCreateDirectories: true})
}

func (h *host) PickFile(title string) (string, error) {
	return runtime.OpenFileDialog(h.wails(), runtime.OpenDialogOptions{Title: title, DefaultDirectory: startFolder(), ShowHiddenFiles: true})
}

func (h *host) SaveFile(title, name string) (string, error) {
	return runtime.SaveFileDialog(h.wails(), runtime.SaveDialogOptions{
		Title: title, DefaultDirectory: startFolder(), DefaultFilename: name, CanCreateDirectories: true,
	})
}

func (h *host) OpenURL(url string) { runtime.BrowserOpenURL(h.wails(), url) }

func (h *host) Copy(text string) error { return runtime.ClipboardSetText(h.wails(), text) }

func (h *host) Emit(topic screens.Topic) {
	if ctx := h.wails(); !h.ended.Load() {
		runtime.EventsEmit(ctx, "hint", topic)
	}
}

// Hide hides the application on macOS, where the Dock then brings it back, and the window elsewhere.
func (h *host) Hide() { runtime.Hide(h.wails()) }

func (h *host) Quit() {
	h.quitting.Store(true)
	runtime.Quit(h.wails())
}

func (h *host) show() {
	runtime.Show(h.wails())
	runtime.WindowShow(h.wails())
	// This also raises the window. On Windows it would shrink a maximised one.
	if goruntime.GOOS != "windows" || runtime.WindowIsMinimised(h.wails()) {
		runtime.WindowUnminimise(h.wails())
	}
}

func (h *host) showAsks() {
	h.Emit(screens.TopicShowAsks)
	h.show()
}

// askToQuit has the page quit, which first offers to disconnect.
func (h *host) askToQuit() {
	h.show()
	h.Emit(screens.TopicQuit)
}

// beforeQuit sends the Quit of macOS's menu and Dock through the page. Elsewhere
// Wails calls it only for [host.Quit] and for a signal. The end of a session does not wait for it.
func (h *host) beforeQuit(context.Context) (prevent bool) {
	if goruntime.GOOS != "darwin" || h.quitting.Load() {
		return false
	}
	h.askToQuit()
	return true
}
