//go:build desktop

package desktop

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
	"github.com/wailsapp/wails/v2/pkg/options/assetserver"
	"github.com/wailsapp/wails/v2/pkg/options/linux"
	"github.com/wailsapp/wails/v2/pkg/options/mac"
	"golang.org/x/term"

	"chaperone/app/desktop/bridge"
	"chaperone/app/desktop/instance"
	"chaperone/app/desktop/loginshell"
	"chaperone/app/desktop/screens"
	"chaperone/app/service"
	"chaperone/app/setup/autostart"
	"chaperone/settingswatch"
)

// Included reports whether this program has a window.
const Included = true

// Run runs the service and its window until the user quits or a signal comes.
// If a window is running already, it brings that one up and returns.
// It must be called from the main goroutine.
func Run(assets fs.FS, version string, args []string) error {
	if _, err := fs.Stat(assets, "index.html"); err != nil {
		return errors.New(`this program was built without its pages: build it with "make build"`)
	}
	if runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return errors.New(`there is no display to open a window on: "chaperone serve" runs the service without one`)
	}
	locations, err := settingswatch.Locate()
	if err != nil {
		return err
	}
	hidden := slices.Contains(args, autostart.HiddenFlag)
	first, err := instance.Claim(filepath.Join(locations.DataDir, "window"), !hidden)
	switch {
	case errors.Is(err, instance.ErrNoAnswer), err == nil && first == nil:
		return err
	case err != nil:
		// The service will meet the same folder, and the window can then say what is wrong with it.
		slog.Warn("a second start will not find this window", "error", err)
	default:
		defer first.Release()
	}
	// A terminal has given the program its shell's variables, and Windows keeps them with the account.
	if runtime.GOOS != "windows" && !term.IsTerminal(int(os.Stdout.Fd())) {
		if err := loginshell.Adopt(loginshell.Patience, settingswatch.Load(locations).Policy.Reviewer.KeyEnv); err != nil {
			slog.Warn("the login shell's PATH and keys are not in use", "error", err)
		}
	}
	return run(assets, version, first, hidden)
}

// closePatience is how long the end of a session waits for the service to put its files in order.
const closePatience = 4 * time.Second

// exit ends the program without Wails, whose loop would wait for an open dialog or a web view that hangs.
func exit(window *screens.Window, first *instance.First) {
	time.AfterFunc(closePatience, func() { os.Exit(1) })
	err := window.Close()
	// The graphics driver's idle threads can keep the process, and so its lock, for seconds more.
	if first != nil {
		first.Release()
	}
	if err != nil {
		slog.Error("the service did not stop cleanly", "error", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(assets fs.FS, version string, first *instance.First, hidden bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	h := newHost()
	window := screens.New(h, service.Options{Version: version, Notifier: newNotifier(h), OnOpen: h.showAsks})
	if first != nil {
		if stopAnswering, err := first.Answer(h.show); err != nil {
			slog.Warn("a second start will not find this window", "error", err)
		} else {
			defer stopAnswering()
		}
	}
	// The service starts while the web view does. If it cannot, even a hidden window comes up to say so.
	go func() {
		started, err := window.Start()
		if err != nil {
			h.show()
			return
		}
		h.restartAfterCrash()
		runTray(ctx, h, started.Gate)
	}()
	go followColourScheme(ctx, h)
	end := func() {
		h.quitting.Store(true)
		h.end()
		exit(window, first)
	}
	followSession(h.show, end)
	stopEnding := context.AfterFunc(ctx, end)
	defer stopEnding()

	err := wails.Run(&options.App{
		Title: "Chaperone", Width: 1120, Height: 760, MinWidth: 900, MinHeight: 600,
		StartHidden:       hidden,
		HideWindowOnClose: true,
		AssetServer:       &assetserver.Options{Assets: assets},
		Bind:              []any{bridge.New(ctx, window.Screens()...)},
		OnStartup:         h.started,
		OnBeforeClose:     h.beforeQuit,
		// A dropped file or link would otherwise replace the page.
		DragAndDrop: &options.DragAndDrop{DisableWebViewDrop: true},
		// A crash in a GPU driver would take the service down with the window.
		Linux: &linux.Options{ProgramName: "chaperone", Icon: icon, WebviewGpuPolicy: linux.WebviewGpuPolicyNever},
		Mac:   &mac.Options{About: &mac.AboutInfo{Title: "Chaperone", Message: version, Icon: icon}},
	})
	h.end()
	removeTray()
	return errors.Join(err, window.Close())
}
