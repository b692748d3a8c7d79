//go:build !windows

package autostart

import (
	"os"
	"runtime"
)

func system() (entry, error) {
	home, err := os.UserHomeDir()
	return fileFor(runtime.GOOS, home, os.Getenv("XDG_CONFIG_HOME")), err
}
