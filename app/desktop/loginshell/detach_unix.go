//go:build unix

package loginshell

import (
	"os/exec"
	"syscall"
)

// detach keeps the shell from any terminal, and ends what it waits for together with it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
