//go:build desktop && !linux

package desktop

import "context"

// followColourScheme has nothing to do where the web view follows the system by itself.
func followColourScheme(context.Context, *host) {}
