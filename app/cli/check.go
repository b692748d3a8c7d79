package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"chaperone/app/api"
	"chaperone/app/contain"
	"chaperone/app/gate"
	"chaperone/app/gate/facts"
	"chaperone/app/setup/connect"
	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/printable"
	"chaperone/reviewer/reviewing"
	"chaperone/settingswatch"
)

type check struct {
	jsonl, json, review bool
	mode, agent         string
	user                []string

	gate *gate.Gate
}

func checkCommand() *cobra.Command {
	var c check
	cmd := &cobra.Command{
		Use:   "check COMMAND | check --jsonl",
		Short: "Explain what would happen to a command",
		Long: `Explain what would happen to a command in the current folder. Nothing is run or
recorded, and no service is needed. The exit code is 0 whatever the decision.

With --jsonl, read a request per line and write an answer per line, in order.`,
		Example: `  chaperone check 'git push'
  chaperone check --mode auto --review --user 'publish my branch' 'git push'
  echo '{"tool":"read_file","input":{"path":".env"},"workspace":["/home/user/shop"]}' | chaperone check --jsonl`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.jsonl, "jsonl", false, "read requests from standard input, one per line")
	flags.BoolVar(&c.json, "json", false, "print the whole decision as JSON")
	flags.BoolVar(&c.review, "review", false, "ask the reviewer where the rules leave it to one")
	flags.StringVar(&c.mode, "mode", "", "judge in this `mode` instead of the one in force")
	flags.StringVar(&c.agent, "agent", engine.AgentZed, "judge the command for this `agent`; any but zed is an external one")
	flags.StringArrayVar(&c.user, "user", nil, "a `message` of the user's before the command (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("mode", completeMode)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd.Flags().NArg() > 0 { // the flag is probably the command's
			return fmt.Errorf("%w; %s", err, quoteAdvice)
		}
		return err
	})
	return cmd
}

const quoteAdvice = "put the whole command in quotes, as in: chaperone check 'git push --force'"

// needsQuotes reports whether joining a word to others could change its meaning:
// the caller's shell has taken its quotes away.
func needsQuotes(word string) bool {
	return word == "" || strings.ContainsAny(word, " \t\n'\"\\`$;&|<>(){}*?[#~")
}

func completeMode(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if locations, err := settingswatch.Locate(); err == nil {
		for _, mode := range engine.NewPolicy(settingswatch.Load(locations).Sources).Modes() {
			names = append(names, mode.Name+"\t"+mode.Description)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (c *check) run(cmd *cobra.Command, args []string) error {
	switch {
	case c.jsonl && len(args) > 0:
		return usagef("--jsonl reads standard input and takes no command")
	case !c.jsonl && len(args) == 0:
		return usagef("give a command to check, in quotes, or --jsonl")
	case c.jsonl && (cmd.Flags().Changed("agent") || len(c.user) > 0):
		return usagef(`with --jsonl, each request gives its own "agent" and "user"`)
	case len(args) > 1 && slices.ContainsFunc(args, needsQuotes):
		return usagef("%s", quoteAdvice)
	}
	locations, err := settingswatch.Locate()
	if err != nil {
		return err
	}
	settings := settingswatch.Load(locations)
	// A dry run leaves the data folder alone, so the self-test of containment gets another.
	var container engine.Container
	if scratch, err := os.MkdirTemp("", "chaperone-check"); err == nil {
		defer os.RemoveAll(scratch)
		container = gate.ContainerOf(contain.New(scratch, contain.Program()))
	}
	c.gate = gate.New(gate.Options{
		Settings: func() *settingswatch.Snapshot { return settings }, Reviewer: reviewing.New(locations.DataDir),
		Container: container,
		Models:    sync.OnceValue(func() engine.Models { return connect.GuardedModelsIn(locations, settings.Zed) }),
	})
	warn(cmd, settings.Problems)
	defer func() { warn(cmd, c.gate.ProjectProblems()) }()
	c.warnOfMode(cmd)
	if c.jsonl {
		return c.answerLines(cmd)
	}
	return c.explain(cmd, strings.Join(args, " "))
}

func warn(cmd *cobra.Command, problems []engine.Problem) {
	for _, problem := range problems {
		cmd.PrintErrln("chaperone:", printable.Line(problem.Error()))
	}
}

func (c *check) warnOfMode(cmd *cobra.Command) {
	policy := c.gate.Policy()
	switch wanted, _ := engine.FindMode(policy.Modes(), c.mode); {
	case c.mode == "" || policy.InMode(c.mode).ModeFor(nil, nil).Name == wanted.Name:
	case wanted.Name == engine.ModeBypass:
		cmd.PrintErrln(`chaperone: bypass is locked, so the mode is default. Unlock it in the window, or set "bypass_enabled" in the policy.`)
	default:
		var names []string
		for _, mode := range policy.Modes() {
			names = append(names, mode.Name)
		}
		cmd.PrintErrf("chaperone: there is no mode %q, so the mode is default. The modes are %s.\n", c.mode, strings.Join(names, ", "))
	}
}

// projectOf returns the git repository around a folder, or else the folder itself.
func projectOf(dir string) string {
	disk := facts.New().For(nil)
	// A home folder that is a repository of dotfiles is no project.
	home, _ := os.UserHomeDir()
	if repo := disk.Repo(filepath.ToSlash(dir)).Root; repo != "" && repo != disk.Resolve(filepath.ToSlash(home)) {
		return filepath.FromSlash(repo)
	}
	return dir
}

// explain judges a command as if the agent ran it here.
func (c *check) explain(cmd *cobra.Command, command string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	input, err := json.Marshal(map[string]string{"command": command, "cd": dir})
	if err != nil {
		return err
	}
	action := engine.Action{Agent: c.agent, Call: engine.Call{Tool: "terminal", Input: input}, Workspace: []string{projectOf(dir)}}
	d := c.gate.Try(cmd.Context(), gate.Request{Action: action, User: c.user, Mode: c.mode}, c.review)
	if c.json {
		return writeJSON(cmd.OutOrStdout(), d)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), describe(engine.Mask(action, d).Decision))
	return err
}

func describe(d engine.Decision) string {
	var out strings.Builder
	row := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&out, "  %-10s %s\n", label, printable.Line(text))
		}
	}
	fmt.Fprintf(&out, "%s: %s\n\n", d.Verdict, printable.Line(d.Reason))
	row("Does", d.Summary)
	row("Mode", d.Mode)
	row("Kinds", strings.Trim(fmt.Sprint(d.Kinds), "[]"))
	contained := map[effect.Containment]string{
		effect.Loose: "loosely: no keys or logins, and no writes outside the project but to temp and tools' caches",
		effect.Tight: "tightly: no known secrets, no network, and no writes outside the project but to temp",
	}[d.Contained]
	if d.PartlyContained() {
		contained = "partly: what a rule, the reviewer or you allow runs as it is"
	}
	row("Contained", contained)
	row("Step", string(d.Step))
	for _, part := range d.Parts {
		if part.Rule != nil {
			row("Rule", fmt.Sprintf("%s  (%s in %s)", part.Rule.Pattern, part.Rule.List, part.Rule.Layer))
		}
	}
	row("Zed alone", string(d.Zed))
	if len(d.Parts) > 1 {
		out.WriteString("\n")
		for _, part := range d.Parts {
			row(string(part.Verdict), fmt.Sprint(part.Text, "  ", part.Kinds))
		}
	}
	return out.String()
}

// answerLines answers each line as soon as it is read, so that a program can
// hold a conversation over a pipe. Blank lines are passed over.
func (c *check) answerLines(cmd *cobra.Command) error {
	in, out := bufio.NewReaderSize(cmd.InOrStdin(), 64<<10), bufio.NewWriter(cmd.OutOrStdout())
	for {
		if waiting, _ := in.Peek(in.Buffered()); !slices.Contains(waiting, '\n') {
			if err := out.Flush(); err != nil {
				return err
			}
		}
		line, readErr := readLine(in, api.MaxRequest+1)
		if len(bytes.TrimSpace(line)) > 0 {
			if err := writeJSON(out, c.answer(cmd, line)); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return out.Flush()
		}
		if readErr != nil {
			return errors.Join(readErr, out.Flush())
		}
	}
}

func (c *check) answer(cmd *cobra.Command, line []byte) api.Answer {
	request, err := api.ParseRequest(line)
	if err != nil {
		return request.Refuse(err)
	}
	asked := gate.Request{Action: request.Action(), User: request.User, Earlier: request.Earlier, Mode: c.mode}
	return request.Answer(c.gate.Try(cmd.Context(), asked, c.review))
}

// readLine reads a whole line and keeps its first limit bytes.
func readLine(in *bufio.Reader, limit int) ([]byte, error) {
	var line []byte
	for {
		piece, err := in.ReadSlice('\n')
		line = append(line, piece[:min(len(piece), limit-len(line))]...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}
