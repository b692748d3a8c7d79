package cli

import (
	"bufio"
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"chaperone/app/service"
	"chaperone/app/setup/autostart"
	"chaperone/app/setup/port"
	"chaperone/engine"
)

func serveCommand() *cobra.Command {
	var preferWindow, onStdin, watch bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the service without a window",
		Long: `Run the service without a window, until interrupted. On Linux, asks arrive as
desktop notifications. chaperone-desktop includes the service: run one or the other.
Under systemd's socket activation, the gateway uses the socket that is passed.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if watch {
				return autostart.Watch(cmd.InOrStdin(), func() bool {
					store, _, err := openConnections()
					return err == nil && store.Routing()
				})
			}
			return serve(cmd, preferWindow, onStdin)
		},
	}
	// Only Chaperone's own entries and processes use these.
	for name, value := range map[string]*bool{port.WindowFlag: &preferWindow, port.StdinFlag: &onStdin, autostart.WatchFlag: &watch} {
		cmd.Flags().BoolVar(value, name, false, "")
		cmd.Flag(name).Hidden = true
	}
	return cmd
}

func serve(cmd *cobra.Command, preferWindow, onStdin bool) error {
	ctx, stop := untilInterrupted(cmd)
	defer stop()
	socket, err := port.Inherited(onStdin)
	if err != nil {
		return err
	} else if socket != nil {
		return keep(ctx, cmd, socket, preferWindow)
	}
	// Ctrl+C is a deliberate quit. A logout or a service manager sends another signal.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	running, err := service.Start(ctx, service.Options{Version: Version})
	if err == nil {
		err = report(ctx, cmd, running)
	}
	signal.Stop(interrupted)
	stop()
	if err != nil || !running.Connections.Routing() || port.Held(running.Locations) {
		return err
	}
	cmd.PrintErrln("\nZed is still connected. Until Chaperone runs again, Zed cannot reach its models, and another user of this computer could take the port and receive your key.")
	if len(interrupted) == 0 || !term.IsTerminal(int(os.Stdin.Fd())) {
		cmd.PrintErrln(`"chaperone disconnect" gives Zed its own settings back.`)
		return nil
	}
	cmd.PrintErr("Disconnect it? [Y/n] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	if strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "n") {
		return nil
	}
	return (&connector{yes: true}).run(cmd, nil)
}

// report prints each of a service's problems once, until ctx ends, and then closes it.
func report(ctx context.Context, cmd *cobra.Command, running *service.Service) error {
	cmd.PrintErrf("Chaperone is running in %s mode. Its socket is %s\n", running.Gate.Policy().UserMode().Mode.Name, running.Locations.Socket)

	changed, unsubscribe := running.SubscribeProblems()
	defer unsubscribe()
	var told []engine.Problem
	for {
		problems := running.Problems()
		warn(cmd, slices.DeleteFunc(slices.Clone(problems), func(p engine.Problem) bool {
			return slices.ContainsFunc(told, func(old engine.Problem) bool { return old.Error() == p.Error() })
		}))
		told = problems
		select {
		case <-changed:
		case <-ctx.Done():
			return running.Close()
		}
	}
}
