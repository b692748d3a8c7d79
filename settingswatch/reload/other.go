//go:build !linux

package reload

// ReadsShow is false here, as Chaperone's own reads leave the same trace as Zed's.
func ReadsShow(string) bool { return false }

// WasRead is false here, as reads do not show.
func WasRead(string) bool { return false }
