//go:build !linux && !darwin && !freebsd

package api

import "os"

// peerUID takes the peer for the user. This system does not name it, so the private folder is the guard.
func peerUID(uintptr) (int, error) { return os.Geteuid(), nil }
