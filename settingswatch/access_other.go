//go:build !linux

package settingswatch

import "os"

func readQuietly(path string) ([]byte, error) { return os.ReadFile(path) }

// readsShow is false here, as Chaperone's own reads leave the same trace as Zed's.
func readsShow(string) bool { return false }

func readByOthers(string) bool { return false }
