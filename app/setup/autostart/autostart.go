// Package autostart starts Chaperone at login, with its window hidden. Zed cannot
// reach a connected provider while Chaperone is not running.
package autostart

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// HiddenFlag makes the desktop program start without showing its window.
const HiddenFlag = "--hidden"

// entry is one system's way to start a command at login.
type entry interface {
	write(command []string) error
	remove() error
	present() (bool, error)
}

// Enable has this installation start at login: the desktop program if it is the
// running one or lies beside it, and otherwise "chaperone serve".
func Enable() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	e, err := system()
	if err == nil {
		err = e.write(command(self))
	}
	if err != nil {
		return fmt.Errorf("cannot turn on start at login: %w", err)
	}
	return nil
}

// Disable undoes [Enable]. It is no error if that was never done.
func Disable() error {
	e, err := system()
	if err == nil {
		err = e.remove()
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("cannot turn off start at login: %w", err)
	}
	return nil
}

// Enabled reports whether Chaperone starts at login. It is false too if the user
// has switched the entry off in the desktop's own settings, where that can be seen.
func Enabled() (bool, error) {
	e, err := system()
	if err != nil {
		return false, err
	}
	on, err := e.present()
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return on, err
}

func command(self string) []string {
	const desktop = "chaperone-desktop"
	if strings.HasPrefix(filepath.Base(self), desktop) {
		return []string{self, HiddenFlag}
	}
	// LookPath adds ".exe" on Windows.
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(self), desktop)); err == nil {
		return []string{beside, HiddenFlag}
	}
	return []string{self, "serve"}
}
