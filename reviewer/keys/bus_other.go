//go:build !linux

package keys

func reachable() bool { return true }
