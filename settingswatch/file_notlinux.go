//go:build !linux

package settingswatch

import "os"

// keepOthersOut does nothing here: the system could only make Zed's read fail, not wait.
func keepOthersOut(*os.File) (admit func()) { return func() {} }

func readQuietly(path string) ([]byte, error) { return os.ReadFile(path) }
