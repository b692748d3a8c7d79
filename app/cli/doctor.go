package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"chaperone/app/setup/doctor"
	"chaperone/engine"
	"chaperone/engine/printable"
	"chaperone/settingswatch"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is wrong and how to mend it",
		Long: `Check Zed's settings, the policy, the current project's files, the
connections, the reviewer, notifications and the service. No setting is changed.
The reviewer is sent one made-up case. The exit code is 1 if there is a fault.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			locations, err := settingswatch.Locate()
			if err != nil {
				return err
			}
			var project string // without a working folder, no project is checked
			if dir, err := os.Getwd(); err == nil {
				project = projectOf(dir)
			}
			findings := doctor.Examine(cmd.Context(), doctor.Options{Locations: locations, Project: project, Version: Version})
			healthy := !slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Fault })
			if asJSON {
				err = writeJSON(cmd.OutOrStdout(), map[string]any{"ok": healthy, "findings": findings})
			} else {
				printFindings(cmd, findings)
			}
			if err == nil && !healthy {
				return exitCode(exitFailure)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

func printFindings(cmd *cobra.Command, findings []doctor.Finding) {
	out, faults := cmd.OutOrStdout(), 0
	for _, f := range findings {
		label := string(f.Level)
		if f.Level == doctor.Fault {
			label, faults = "FAULT", faults+1
		}
		fmt.Fprintf(out, "%-6s %s: %s\n", label, f.Topic, printable.Line(f.Message))
		if f.File != "" {
			fmt.Fprintf(out, "       In %s\n", printable.Line(engine.Problem{File: f.File, Line: f.Line}.Place()))
		}
		if f.Fix != "" {
			fmt.Fprintf(out, "       Mend: %s\n", printable.Line(f.Fix))
		}
	}
	switch faults {
	case 0:
		fmt.Fprintln(out, "\nNo faults.")
	case 1:
		fmt.Fprintln(out, "\n1 fault.")
	default:
		fmt.Fprintf(out, "\n%d faults.\n", faults)
	}
}
