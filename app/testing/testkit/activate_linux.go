package testkit

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Activate plays systemd: it holds a port, has the real systemd-socket-activate start the command
// on a connection, and arms that again whenever the command ends. env is the command's whole
// environment. free stops listening, and stop ends the command too, as the end of the test does.
func Activate(t testing.TB, port int, env []string, command ...string) (free, stop func(), err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	socket, err := listener.File()
	if err != nil {
		return nil, nil, err
	}
	args := []string{"-c", `LISTEN_PID=$$ LISTEN_FDS=1 exec systemd-socket-activate "$@"`, "sh"}
	for _, variable := range env {
		args = append(args, "--setenv", variable)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	var output strings.Builder
	running.Go(func() {
		for {
			cmd := exec.CommandContext(ctx, "sh", append(args, command...)...)
			cmd.Env, cmd.ExtraFiles = env, []*os.File{socket}
			cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
			// A window that the command starts would keep a pipe open.
			log, _ := os.CreateTemp("", "activated")
			cmd.Stderr = log
			started := cmd.Start() == nil
			if started {
				fmt.Fprintln(log, "ended:", cmd.Wait())
			}
			text, _ := os.ReadFile(log.Name())
			output.Write(text)
			log.Close()
			if os.Remove(log.Name()); !started {
				return
			}
		}
	})
	free = sync.OnceFunc(func() { socket.Close() })
	stop = func() {
		free()
		cancel()
		running.Wait()
	}
	t.Cleanup(func() {
		if stop(); t.Failed() {
			t.Log(output.String())
		}
	})
	return free, stop, nil
}
