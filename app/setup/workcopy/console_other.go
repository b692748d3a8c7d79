//go:build !windows

package workcopy

import "os/exec"

func hideConsole(*exec.Cmd) {}
