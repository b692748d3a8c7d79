//go:build !windows

package facts

import "os/exec"

func hideWindow(*exec.Cmd) {}
