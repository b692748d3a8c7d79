//go:build !linux

package facts

// isPlainFolder has no quick way to tell on this system.
func isPlainFolder(string) bool { return false }
