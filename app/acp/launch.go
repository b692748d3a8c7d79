package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"chaperone/app/away"
)

// grace is how long an agent has to exit by itself.
const grace = 5 * time.Second

// Command starts an agent.
type Command struct {
	// Args holds the program, then its arguments.
	Args []string
	// Env is laid over this process's environment.
	Env []string
}

func (c Command) getenv(name string) string {
	for _, entry := range slices.Backward(c.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

func (c Command) build(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env = append(os.Environ(), c.Env...)
	cmd.WaitDelay = grace
	cmd.Cancel = func() error {
		// Windows has no interrupt to send.
		if cmd.Process.Signal(os.Interrupt) != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	return cmd
}

// Options says which agent to wrap, and how to reach Zed and the service.
type Options struct {
	// Name is the agent's name in Zed's settings. If empty, it follows from the agent.
	Name    string
	Command Command
	Service Service
	// Away is consulted while the service is down.
	Away away.Switch
	// StateDir is a private folder for the files that make an agent ask.
	StateDir string
	// SocketDir is a private folder for the hook's socket.
	SocketDir string
	// Self is the command that runs "chaperone acp".
	Self           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run starts the agent and relays its lines until it exits, or until ctx or Stdin ends.
// An agent that fails gives an [exec.ExitError].
func Run(ctx context.Context, o Options) error {
	a := agentStartedAs(o.Name, o.Command.Args)
	p := newProxy(o.Service, o.Name, a)
	p.away = o.Away
	command := Command{Args: slices.Clone(o.Command.Args), Env: slices.Clone(o.Command.Env)}
	if err := p.prepare(ctx, &command, o); err != nil {
		p.warning = unprepared(a.title, err.Error())
		fmt.Fprintln(o.Stderr, "chaperone:", p.warning)
	}
	if p.hooks != nil {
		defer p.hooks.Close()
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	cmd := command.build(running)
	agentIn, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	// With a writer that is no file, Wait also ends when a child of the agent's keeps its output open.
	agentOut, out := io.Pipe()
	cmd.Stdout, cmd.Stderr = out, o.Stderr
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the agent: %w", err)
	}
	exited := make(chan error, 1)
	go func() {
		err := cmd.Wait()
		out.Close()
		exited <- err
	}()
	zedOut := endReader{o.Stdin, func() { time.AfterFunc(grace, stop) }}
	relayErr := p.relay(running, zedOut, o.Stdout, agentOut, agentIn)
	stopped := running.Err() != nil
	stop()
	agentOut.Close()
	if err := <-exited; relayErr == nil && !stopped && !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return relayErr
}

// prepare changes the agent's command so that it asks as much as it can.
func (p *proxy) prepare(ctx context.Context, command *Command, o Options) error {
	if p.agent.prepare != nil {
		return p.agent.prepare(ctx, command, o.StateDir)
	}
	if p.agent != codex {
		return nil
	}
	listener, socket, err := listenForHooks(o.SocketDir)
	if err != nil {
		return err
	}
	if err := hookCodex(ctx, command, append(slices.Clone(o.Self), HookFlag, socket)); err != nil {
		listener.Close()
		return err
	}
	p.agent, p.hooks = hookedCodex, listener
	return nil
}

// endReader calls ended when its reader ends.
type endReader struct {
	io.Reader
	ended func()
}

func (r endReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil {
		r.ended()
	}
	return n, err
}

// RunPlain runs the agent with nothing in between, as its login in a terminal needs.
func RunPlain(o Options) error {
	// The terminal sends an interrupt to the agent too, which decides what it means.
	cmd := o.Command.build(context.Background())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = o.Stdin, o.Stdout, o.Stderr
	return cmd.Run()
}
