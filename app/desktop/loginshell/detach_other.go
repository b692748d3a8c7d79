//go:build !unix

package loginshell

import "os/exec"

func detach(*exec.Cmd) {}
