// Package cli holds the commands of the chaperone program.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Version is set at build time.
var Version = "dev"

// The exit codes.
const (
	exitFailure = 1
	exitUsage   = 2
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// usageError is a mistake in the command line that a command finds itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "chaperone",
		Short: "Decide which of a coding agent's actions run in Zed",
		Long: `Chaperone decides which of a coding agent's actions in Zed run, which are
refused and which need you. Rules decide first, then a reviewer model, then you.

The window is the program chaperone-desktop.`,
		Version:       Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("chaperone {{.Version}}\n")
	root.AddCommand(acpCommand(), awayCommand(), checkCommand(), connectCommand(), disconnectCommand(), doctorCommand(),
		evalCommand(), logCommand(), serveCommand(), undoCommand(), versionCommand())

	// Given a name that they do not know, cobra's own commands would print help and succeed.
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.RunE = func(*cobra.Command, []string) error { return usagef("name a shell: bash, zsh, fish or powershell") }
		}
	}
	return root
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "chaperone", Version)
			return err
		},
	}
}

// Main runs a command line and returns the exit code: 0, 1 for a failure, or 2
// for a mistake in the command line.
func Main(args []string) int {
	// The program may be started by a double click, which cobra would otherwise refuse.
	cobra.MousetrapHelpText = ""
	root := rootCommand()
	root.SetArgs(args)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// cobra checks these only after this hook.
		err := cmd.ValidateFlagGroups()
		started = err == nil
		return err
	}

	cmd, err := root.ExecuteC()
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case !started || errors.As(err, new(usageError)):
		root.PrintErrf("chaperone: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
		return exitUsage
	}
	root.PrintErrln("chaperone:", err)
	return exitFailure
}

// untilInterrupted is for a command that has something to clean up. The others die of the signal.
func untilInterrupted(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// writeJSON writes a value as one line, leaving "<", ">" and "&" readable.
func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
