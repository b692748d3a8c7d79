package autostart

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"time"
)

// WatchFlag makes "chaperone serve" run [Watch].
const WatchFlag = "restart-window"

const (
	// crashesVar tells a restarted window how many before it crashed within steadyAfter of their start.
	crashesVar  = "CHAPERONE_CRASHES"
	steadyAfter = time.Minute
	maxCrashes  = 5
)

// RestartAfterCrash starts a small process that starts the desktop program again if this one ends without calling quit.
func RestartAfterCrash() (quit func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	watcher := exec.Command(self, "serve", "--"+WatchFlag)
	lifeline, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, err
	}
	go func() { _ = watcher.Wait() }()
	return func() { _, _ = lifeline.Write([]byte{0}) }, nil
}

// Watch is the process of [RestartAfterCrash]. It waits for the window's end, and restarts it if that was a crash and needed says so.
func Watch(lifeline io.Reader, needed func() bool) error {
	window, began := Window(), time.Now()
	if n, _ := lifeline.Read(make([]byte, 1)); n > 0 || !needed() {
		return nil
	}
	crashes, _ := strconv.Atoi(os.Getenv(crashesVar))
	if crashes++; time.Since(began) > steadyAfter {
		crashes = 0
	}
	switch {
	case window == nil:
		return errors.New("the desktop program cannot run here")
	case crashes >= maxCrashes:
		return fmt.Errorf("the window has crashed %d times in a row, and is not started again", crashes)
	}
	// The old process may still hold its locks for a moment, and at a logout this one is ended meanwhile.
	time.Sleep(500 * time.Millisecond)
	window.Env = append(os.Environ(), fmt.Sprint(crashesVar, "=", crashes))
	return window.Start()
}

// Window returns the command that starts this installation's desktop program hidden. It is nil without that program or a display.
func Window() *exec.Cmd {
	self, err := os.Executable()
	if err != nil || runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil
	}
	words := command(self)
	if words[1] != HiddenFlag {
		return nil
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = filepath.Dir(words[0])
	return cmd
}
