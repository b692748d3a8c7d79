//go:build linux

package todayzed

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/app/testing/scripted"
	"chaperone/engine/zedrules"
)

var (
	tools            = []string{"terminal", "read_file", "edit_file", "write_file", "create_directory", "fetch", "spawn_agent"}
	sandboxArguments = []string{"allow_hosts", "allow_all_hosts", "fs_write_paths", "allow_fs_write_all", "unsandboxed", "reason"}
)

// The words by which Zed's results tell what became of a call.
const (
	refused           = "Permission to run tool denied by user"
	commandRefused    = "Command cancelled: user denied"
	noSandboxRefused  = "Command cancelled: the sandbox could not be created"
	directoryRefused  = "Create directory cancelled:"
	ranWithoutSandbox = "Note: this command ran WITHOUT an OS sandbox"
	sandboxIsOff      = "Sandboxing is disabled for this thread"
)

const (
	done     = "Done."
	noReason = "Give a reason."
)

type thread struct {
	*editor
	agent *scripted.Agent
	// provider is empty for that of the default model.
	provider string
	// opened is what the user allowed for this thread.
	opened access
	// unconfined is true once they let it run commands for which no sandbox can be made.
	unconfined bool
}

// arguments are those of all the tools.
type arguments struct {
	access
	Command, Path, URL, Reason, Message, Model string
}

// turn plays a message to its end, and says how that came.
func (t *thread) turn(message string) string {
	t.agent.History = append(t.agent.History, scripted.Entry{Parts: []string{message}})
	for {
		now, _ := t.settings.now()
		provider := cmp.Or(t.provider, now.get("agent.default_model.provider").Str)
		t.agent.URL = now.get("language_models.openai_compatible." + provider + ".api_url").Str
		t.agent.Arguments = map[string][]string{"terminal": {"command", "cd"}, "spawn_agent": {"label", "message", "model"}}
		if now.sandboxed() {
			t.agent.Arguments["terminal"] = append(t.agent.Arguments["terminal"], sandboxArguments...)
		}
		reply, err := t.agent.Step(context.Background())
		if err != nil {
			return "error: " + err.Error()
		}
		if len(reply.Calls) == 0 {
			return Finished
		}
		for i, call := range reply.Calls {
			if slices.Contains(tools, call.Name) {
				t.agent.History[len(t.agent.History)-1].Results[i] = t.call(call)
			}
		}
	}
}

func (t *thread) call(call scripted.Call) (result string) {
	var a arguments
	if err := json.Unmarshal([]byte(call.Input), &a); err != nil {
		return err.Error()
	}
	now, _ := t.settings.now()
	switch call.Name {
	case "terminal":
		if failure := t.permit(call.Name, a.Command); failure != "" || !now.sandboxed() {
			return cmp.Or(failure, done)
		}
		return t.confine(a)
	case "fetch":
		if failure := t.permit(call.Name, a.URL); failure != "" {
			return failure
		}
		return t.fetch(a.URL)
	case "create_directory":
		if filepath.IsAbs(a.Path) && !pathWithin(a.Path, t.root) {
			return t.createOutside(a)
		}
		return cmp.Or(t.permit(call.Name, a.Path), done)
	case "edit_file", "write_file":
		return cmp.Or(t.permit(call.Name, a.Path), done)
	case "spawn_agent":
		provider, _, _ := strings.Cut(a.Model, "/")
		return t.newThread(cmp.Or(provider, now.get("agent.subagent_model.provider").Str, t.provider)).turn(a.Message)
	}
	return done
}

// permit applies the rules, with their prompt. It returns the result of a call that may not go on.
func (t *thread) permit(tool, input string) (failure string) {
	const byRule = "A rule forbids this."
	decide, sensitive := (*zedrules.Set).Decide, false
	if tool != "terminal" && tool != "fetch" {
		decide, sensitive = (*zedrules.Set).DecidePaths, strings.Contains(input, "/.agents/skills/") || strings.Contains(input, "/.zed/")
	}
	answer := t.ask(false, func(now layers) string {
		switch mode := decide(now.rules(), tool, []string{input}).Mode; {
		case mode == zedrules.Deny:
			return byRule
		case mode == zedrules.Allow && !sensitive:
			return Once
		}
		return ""
	})
	return map[string]string{byRule: byRule, Deny: refused}[answer]
}

// widen raises the sandbox's prompt unless what is asked is open, and reports whether the call may go on.
func (t *thread) widen(asked access) bool {
	answer := t.ask(true, func(now layers) string {
		if now.opened().with(t.opened).covers(asked) {
			return Once
		}
		return ""
	})
	switch answer {
	case ForThread:
		t.opened = t.opened.with(asked)
	case Always:
		t.settings.save(asked.edits()...)
	}
	return answer != Deny
}

// confine takes a command that the rules have let through to its result.
func (t *thread) confine(a arguments) (result string) {
	now, _ := t.settings.now()
	open, asks, off := now.opened().with(t.opened), !(access{}).covers(a.access), t.opened.Unsandboxed || t.unconfined
	if a.Unsandboxed {
		a.access = access{Unsandboxed: true}
	}
	switch {
	case asks && off && !a.Unsandboxed:
		return sandboxIsOff
	case open.AllHosts && !a.AllHosts && len(a.Hosts) > 0, open.AllPaths && !a.AllPaths && len(a.Paths) > 0:
		return "All are open, so name none."
	case asks && strings.TrimSpace(a.Reason) == "":
		return noReason
	case !t.widen(a.access):
		return commandRefused
	case a.Unsandboxed:
		return done
	case off:
		return ranWithoutSandbox
	}
	if _, err := exec.LookPath("bwrap"); err == nil {
		return done
	}
	switch t.ask(true, unsettled) {
	case Deny:
		return noSandboxRefused
	case ForThread:
		t.unconfined = true
	case Always:
		t.settings.save(access{Unsandboxed: true}.edits()...)
	}
	return ranWithoutSandbox
}

func (t *thread) fetch(address string) (result string) {
	parsed, err := url.Parse(address)
	if err != nil {
		return err.Error()
	}
	now, _ := t.settings.now()
	if !now.sandboxed() || t.opened.Unsandboxed || t.unconfined || t.widen(access{Hosts: []string{parsed.Hostname()}}) {
		return done
	}
	return refused
}

// createOutside meets no rule: the sandbox's prompt takes their place.
func (t *thread) createOutside(a arguments) (result string) {
	switch now, _ := t.settings.now(); {
	case !now.sandboxed():
		return "That is outside the project."
	case strings.TrimSpace(a.Reason) == "":
		return noReason
	case !t.widen(access{Paths: []string{a.Path}}):
		return directoryRefused + " " + refused
	}
	return done
}
