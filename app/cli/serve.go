package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"chaperone/app/service"
	"chaperone/engine"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the service without a window",
		Long: `Run the service without a window, until interrupted. On Linux, asks arrive as
desktop notifications. chaperone-desktop includes the service: run one or the other.`,
		Args: cobra.NoArgs,
		RunE: serve,
	}
}

func serve(cmd *cobra.Command, _ []string) error {
	ctx, stop := untilInterrupted(cmd)
	defer stop()
	running, err := service.Start(ctx, service.Options{Version: Version})
	if err != nil {
		return err
	}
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
