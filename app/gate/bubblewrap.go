package gate

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// NewSandboxCheck returns an [Options.CheckSandbox] that tries bubblewrap as Zed does, at most twice a minute.
func NewSandboxCheck() func() string {
	var mu sync.Mutex
	var fault string
	var tried time.Time
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		if runtime.GOOS == "linux" && time.Since(tried) > 30*time.Second {
			fault, tried = tryBubblewrap(), time.Now()
		}
		return fault
	}
}

func tryBubblewrap() string {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return "Install the package bubblewrap, which Zed's sandbox needs."
	}
	if info, err := os.Stat(program); err == nil && info.Mode()&fs.ModeSetuid != 0 {
		return "Install a bubblewrap that is not setuid, as Zed's sandbox refuses this one."
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	probe := exec.CommandContext(ctx, program, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		"--unshare-user", "--unshare-pid", "--unshare-net", "--", "true")
	if probe.Run() != nil && ctx.Err() == nil {
		return "Let bubblewrap make user namespaces, which Zed's sandbox needs and this system blocks."
	}
	return ""
}
