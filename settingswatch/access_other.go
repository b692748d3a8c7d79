//go:build !linux

package settingswatch

import "os"

func readQuietly(path string) ([]byte, error) { return os.ReadFile(path) }

// readByOthers cannot tell here, as Chaperone's own reads leave the same trace.
func readByOthers(string) bool { return false }
