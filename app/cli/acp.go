package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"chaperone/app/acp"
	"chaperone/app/acp/registry"
	"chaperone/app/api"
	"chaperone/app/away"
	"chaperone/settingswatch"
)

func acpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "acp [--agent ID] [-- COMMAND...]",
		Short: "Stand between Zed and an external agent",
		Long: `Zed runs this in place of an external agent; "chaperone connect" sets that up.
It starts the agent, makes it ask before it acts, and answers through the service.
While the service is down, Zed's own prompt gets every ask.

Without a command, it installs, updates and starts the agent that has this ID in
Zed's registry. In a terminal it only starts the agent, so that logins work.`,
		Example: "  chaperone acp --agent claude-acp\n  chaperone acp -- opencode acp",
		// Zed appends the agent's own flags for a login.
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
		RunE:                  runACP,
	}
	cmd.Flags().String("agent", "", "the agent's `ID` under agent_servers in Zed's settings")
	return cmd
}

// splitACP gives the agent's ID, and either its command or the arguments to add to the registry's.
func splitACP(args []string) (id string, command, extra []string, err error) {
	if len(args) > 1 && args[0] == "--agent" {
		id, args = args[1], args[2:]
	} else if len(args) > 0 && strings.HasPrefix(args[0], "--agent=") {
		id, args = strings.TrimPrefix(args[0], "--agent="), args[1:]
	}
	switch {
	case len(args) > 1 && args[0] == "--":
		return id, args[1:], nil, nil
	case id == "" || len(args) > 0 && args[0] == "--":
		return "", nil, nil, usagef("name an agent with --agent ID, or give its command after --")
	}
	return id, nil, args, nil
}

// hookBlocks is the exit code on which Codex drops a call, and tells its model what the hook wrote.
const hookBlocks = 2

func runHook(cmd *cobra.Command, socket string) error {
	if err := acp.RunHook(socket, cmd.InOrStdin()); err != nil {
		cmd.PrintErrln(err)
		return exitCode(hookBlocks)
	}
	return nil
}

func runACP(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && (args[0] == "--help" || args[0] == "-h") {
		return cmd.Help()
	}
	if len(args) == 2 && args[0] == acp.HookFlag {
		return runHook(cmd, args[1])
	}
	id, command, extra, err := splitACP(args)
	if err != nil {
		return err
	}
	at, err := settingswatch.Locate()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(cmd)
	defer stop()
	options := acp.Options{
		Name: id, Command: acp.Command{Args: command}, Service: api.Dial(at.Socket), StateDir: filepath.Join(at.DataDir, "agents"),
		SocketDir: filepath.Dir(at.Socket), Self: []string{self, "acp"}, Away: away.SwitchIn(at.DataDir),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	// Zed runs a login in a terminal. Claude's adds --cli.
	login := term.IsTerminal(int(os.Stdin.Fd())) || slices.Contains(args, "--cli")
	if command == nil {
		agents := registry.Registry{
			URL: registry.IndexURL, Dir: options.StateDir, ZedData: at.ZedData, Proxy: settingswatch.Load(at).Zed.Proxy, Log: os.Stderr,
		}
		launch, err := agents.Resolve(ctx, id)
		if err != nil {
			return err
		}
		if login {
			// For Gemini's login, Zed takes these out of a command that it knows.
			launch.Args = slices.DeleteFunc(launch.Args, func(arg string) bool { return arg == "--acp" || arg == "--experimental-acp" })
		}
		options.Command = acp.Command{Args: slices.Concat(launch.Program, launch.Args, extra), Env: launch.Env}
	}
	if login {
		err = acp.RunPlain(options)
	} else {
		err = acp.Run(ctx, options)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 {
		return exitCode(exit.ExitCode())
	}
	return err
}
