package engine

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"chaperone/engine/effect"
)

// Sandbox is a reach beyond the sandbox in which an agent's commands run: what the user's
// agent.sandbox_permissions give to every command of Zed's, or what one call asks for.
type Sandbox struct {
	// Hosts are names, or "*.name" for all that lie beneath one.
	Hosts []string `json:"network_hosts,omitempty"`
	// WritePaths are absolute folders, each with all that is beneath it.
	WritePaths []string `json:"write_paths,omitempty"`
	AllHosts   bool     `json:"allow_all_hosts,omitempty"`
	AllPaths   bool     `json:"allow_fs_write_all,omitempty"`
	// Unsandboxed, in the settings, turns the sandbox off.
	Unsandboxed bool `json:"allow_unsandboxed,omitempty"`
}

// WideOpen has every permission that only Zed's prompt gives.
func WideOpen() Sandbox { return Sandbox{AllHosts: true, AllPaths: true, Unsandboxed: true} }

// maxSandboxEntries bounds the hosts and paths that one call may ask for, as a person has to read them.
const maxSandboxEntries = 50

// Empty reports whether s reaches no further than the sandbox.
func (s Sandbox) Empty() bool { return len(s.Hosts)+len(s.WritePaths) == 0 && !s.wide() }

// wide reports whether s is more than a list of hosts and paths.
func (s Sandbox) wide() bool { return s.AllHosts || s.AllPaths || s.Unsandboxed }

// SandboxHost spells a host, or "*.host", as Zed's sandbox does. It reports
// false for what Zed rejects, such as an IP address or localhost.
func SandboxHost(text string) (string, bool) {
	name, beneath := strings.CutPrefix(strings.TrimSpace(text), "*.")
	name, err := hostNames.ToASCII(strings.TrimSuffix(name, "."))
	if _, notIP := netip.ParseAddr(name); err != nil || notIP == nil || strings.ContainsAny(name, "*/:@\\ ") || strings.HasSuffix("."+name, ".localhost") {
		return text, false
	}
	if beneath {
		name = "*." + name
	}
	return name, true
}

var hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.VerifyDNSLength(true))

// HostCovers reports whether an entry of network_hosts lets a command reach a host, or all of a "*.host".
func HostCovers(entry, host string) bool {
	entry, ok := SandboxHost(entry)
	return ok && (entry == host || strings.HasPrefix(entry, "*.") && strings.HasSuffix(host, entry[1:]))
}

// SandboxAsked returns what a terminal call asks for, with hosts and paths as they are written.
func SandboxAsked(call Call) Sandbox {
	in, _ := readInput(call.Input)
	if call.Tool != toolTerminal {
		return Sandbox{}
	}
	return in.sandboxAsked()
}

func (in input) sandboxAsked() Sandbox {
	if in.given("unsandboxed") {
		return Sandbox{Unsandboxed: true} // Zed then ignores the rest
	}
	return Sandbox{
		Hosts: in.list("allow_hosts"), WritePaths: in.list("fs_write_paths"),
		AllHosts: in.given("allow_all_hosts"), AllPaths: in.given("allow_fs_write_all") || in.given("allow_fs_write"),
	}
}

// readSandbox returns what a terminal call that starts in dir asks for.
func (j *judge) readSandbox(in input, dir string) (Sandbox, error) {
	asked := in.sandboxAsked()
	if len(asked.Hosts)+len(asked.WritePaths) > maxSandboxEntries {
		return Sandbox{}, fmt.Errorf("it asks for more than %d hosts and folders", maxSandboxEntries)
	}
	for i, host := range asked.Hosts {
		asked.Hosts[i], _ = SandboxHost(host)
	}
	var folders []string
	for _, name := range asked.WritePaths {
		// Where a link leads is part of the request, so that no answer outlasts a change of the link.
		folder := joinPath(dir, j.policy.spell(name))
		folders = append(folders, folder, j.facts.Resolve(folder))
	}
	asked.WritePaths = slices.Compact(folders)
	return asked, nil
}

// confined reports whether Zed's sandbox is known to apply to this call.
func (j *judge) confined() bool {
	editor := j.action.Editor
	return j.action.Native() && editor.Sandboxed && !editor.Unconfined && !j.policy.sources.Sandbox.Unsandboxed
}

// uncovered leaves out of a call's request what the user's settings give to every command.
func (j *judge) uncovered(asked Sandbox) Sandbox {
	var given Sandbox
	if j.action.Native() {
		given = j.policy.sources.Sandbox
	}
	// In a thread without the sandbox, Zed itself rejects a request for hosts or paths.
	if given.Unsandboxed || j.action.Editor.Unconfined && !asked.Unsandboxed {
		return Sandbox{}
	}
	asked.AllHosts, asked.AllPaths = asked.AllHosts && !given.AllHosts, asked.AllPaths && !given.AllPaths
	asked.Hosts = slices.DeleteFunc(slices.Clone(asked.Hosts), func(host string) bool {
		return given.AllHosts || asked.AllHosts || slices.ContainsFunc(given.Hosts, func(entry string) bool { return HostCovers(entry, host) })
	})
	asked.WritePaths = slices.DeleteFunc(slices.Clone(asked.WritePaths), func(dir string) bool {
		return given.AllPaths || slices.ContainsFunc(given.WritePaths, func(entry string) bool {
			return effect.IsAbs(j.policy.clean(entry)) && effect.Within(j.facts.Resolve(dir), j.facts.Resolve(j.policy.clean(entry)))
		})
	})
	return asked
}

// phrase tells a person what is asked for: "reach example.com and write in ~/.npm".
func (j *judge) phrase(s Sandbox) string {
	var wants []string
	switch {
	case s.Unsandboxed:
		return "run outside the sandbox"
	case s.AllHosts:
		wants = append(wants, "reach any site")
	case len(s.Hosts) > 0:
		wants = append(wants, "reach "+strings.Join(s.Hosts, ", "))
	}
	switch {
	case s.AllPaths:
		wants = append(wants, "write anywhere")
	case len(s.WritePaths) > 0:
		var names []string
		for _, dir := range s.WritePaths {
			names = append(names, j.show(j.facts.Resolve(dir)))
		}
		wants = append(wants, "write in "+strings.Join(slices.Compact(names), ", "))
	}
	return strings.Join(wants, " and ")
}

// judgeSandbox judges a command's request for more as one part. The part is denied
// where the mode or a place forbids what it asks for. Otherwise it is for a person
// to answer, which [Decision.finish] sees to after the reviewer has had its say on the command.
func (j *judge) judgeSandbox(asked Sandbox) (PartDecision, places) {
	wants := j.phrase(asked)
	part := effect.Part{Text: wants, Does: "asks to " + wants, Hosts: asked.Hosts}
	if asked.AllHosts || len(asked.Hosts) > 0 {
		part.Kinds = append(part.Kinds, effect.Network)
	}
	if asked.AllPaths || asked.Unsandboxed {
		part.Kinds = append(part.Kinds, effect.Outside)
	}
	for _, dir := range asked.WritePaths {
		// The sandbox lets every command write in the project.
		if !j.inProject(j.facts.Resolve(dir)) {
			part.Files = append(part.Files, effect.Access{Op: effect.OpChange, Path: dir, Written: dir, Deep: true})
		}
	}
	where := j.survey(&part)
	f := finding{Ask, StepSandbox, widensReason(wants), nil}
	switch {
	case where.secret != "":
		f = finding{Deny, StepSecrets, where.secret, nil}
	case where.checkout != "":
		f = finding{Deny, StepCheckout, where.checkout, nil}
	case j.mode.silent:
		f = finding{Deny, StepZed, f.reason + " " + j.mode.refusesInstead(), nil}
	case j.mode.strictestCell(part.Kinds) == Deny:
		f = finding{Deny, StepTable, "This asks to " + wants + ". " + tableReason(j.mode, Deny, part.Kinds), nil}
	case where.protected != "":
		f = finding{Ask, StepProtected, where.protected, nil}
	case j.action.Native() && slices.ContainsFunc(asked.WritePaths, j.spelledAsOpen):
		// Some releases of Zed go by the spelling and would not prompt, so this is no question to leave to them.
		f = finding{Ask, StepInput, "A link leads out of a folder that you have opened to the sandbox.", nil}
	}
	return PartDecision{Part: part, Verdict: f.verdict, Step: f.step, Reason: f.reason}, where
}

// spelledAsOpen reports whether a path lies beneath one of the user's write paths, if no link is followed.
func (j *judge) spelledAsOpen(dir string) bool {
	return slices.ContainsFunc(j.policy.sources.Sandbox.WritePaths, func(entry string) bool { return effect.Within(dir, j.policy.clean(entry)) })
}

func widensReason(wants string) string {
	return "This asks to " + wants + ", and only you can widen the sandbox."
}
