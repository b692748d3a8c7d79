package engine

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"chaperone/engine/effect"
	"chaperone/engine/mask"
	"chaperone/engine/zedrules"
)

// Approving returns the policy with more approvals, such as those of one thread.
func (p *Policy) Approving(approvals ...Approval) *Policy {
	if len(approvals) == 0 {
		return p
	}
	next := *p
	next.sources.Config.Approvals = slices.Concat(p.sources.Config.Approvals, approvals)
	return &next
}

// approved turns the mode's ask or review of a part, or that of a tool's default, into an
// allow if an approval covers it. What only a person answers is raised afterwards.
func (j *judge) approved(r reading, part *effect.Part, f finding) finding {
	approvals := j.policy.sources.Config.Approvals
	if f.verdict != Ask && f.verdict != Review || len(approvals) == 0 {
		return f
	}
	for _, need := range j.needs(r, part) {
		// These kinds ask nothing of an approval where the mode allows them anyway.
		need.Kinds = slices.DeleteFunc(slices.Clone(need.Kinds), func(kind effect.Kind) bool {
			return (kind == effect.Read || kind == effect.Edit || kind == effect.Lookup) && j.mode.Cell(kind) == Allow
		})
		for _, a := range approvals {
			if a.covers(need) && (a.Project == "" || need.Project != "" && j.policy.same(j.policy.clean(a.Project), need.Project, j.facts)) {
				j.approvals = append(j.approvals, a.ID())
				return finding{Allow, StepApproval, "You approved this: " + a.Words(), nil}
			}
		}
	}
	return f
}

// Offers lists the ways to approve an action for good, the useful one first and the narrowest last.
// Each is known to make [Decide] allow the action. So there is none for one that is allowed or denied
// already, or that only a person can allow, nor where an approval would have to hold a credential.
func Offers(action Action, policy *Policy, facts effect.Facts) []Offer {
	d := Decide(action, policy, facts)
	j := &judge{action: action, policy: policy, facts: facts, mode: d.mode}
	if d.Verdict == Allow || j.openWorkspace() != nil {
		return nil
	}
	r, err := j.read()
	if err != nil {
		return nil
	}
	var broad, narrow Offer
	for _, part := range d.Parts {
		if part.Verdict == Allow {
			continue
		}
		choices := slices.DeleteFunc(j.needs(r, &part.Part), func(a Approval) bool { return !j.offerable(a, &part.Part) })
		if len(choices) == 0 {
			return nil
		}
		broad.add(choices[0])
		narrow.add(choices[len(choices)-1])
	}
	offers := slices.CompactFunc([]Offer{broad, narrow}, func(a, b Offer) bool { return reflect.DeepEqual(a, b) })
	return slices.DeleteFunc(offers, func(o Offer) bool {
		return len(o.Approvals) > maxOffered || Decide(action, policy.Approving(o.Approvals...), facts).Verdict != Allow
	})
}

// These bound what a person is asked to read, and what is kept in their policy.
const (
	maxOffered      = 8
	maxApprovalSize = 4000
)

func (o *Offer) add(a Approval) {
	o.Portable = (o.Portable || len(o.Approvals) == 0) && a.portable()
	if !slices.ContainsFunc(o.Approvals, func(other Approval) bool { return other.ID() == a.ID() }) {
		o.Approvals = append(o.Approvals, a)
	}
}

// portable is false where another project has other files, tasks or data by the same names.
func (a Approval) portable() bool {
	ownTask := slices.ContainsFunc(a.Doubts, func(doubt string) bool { return strings.HasPrefix(doubt, "The task ") })
	return a.Scope != ScopeScript && !a.AgentsCode && !ownTask && len(a.Writes) == 0 && !slices.Contains(a.Kinds, effect.Destroy)
}

// offerable reports whether an approval can be shown and stored as it is.
func (j *judge) offerable(a Approval, part *effect.Part) bool {
	texts := slices.Concat([]string{a.Subject + " " + strings.Join(a.With, " "), a.Folder}, a.Hosts, a.Writes, a.Doubts)
	if all := strings.Join(texts, ""); len(all) > maxApprovalSize || !utf8.ValidString(all) || strings.Contains(all, mask.Hidden) {
		return false
	}
	if a.Scope == ScopeScript && a.Digest == "" && !a.AgentsCode {
		return false // it only serves to match an approval from when the script was the agent's
	}
	var literals []string
	for _, run := range part.Runs {
		literals = append(literals, strings.ReplaceAll(run.Literal, "\x00", " "))
	}
	if a.Scope == ScopeExact {
		// A digest would let a short password be guessed.
		if texts = append(texts, literals...); j.action.Tool != toolTerminal && !TakesPaths(j.action.Tool) {
			texts = append(texts, string(j.action.Input))
		}
	}
	values := mask.Find(j.action.Input, append(literals, part.Text)...)
	return !slices.ContainsFunc(texts, func(text string) bool { return values.InCommand(text) != text || values.InSentence(text) != text })
}

// needs describes a part as each approval that would cover it, the broadest first.
func (j *judge) needs(r reading, part *effect.Part) []Approval {
	// Past the limit on notes, one may have been left out.
	const manyNotes = 8
	if len(j.action.MayBe) > 0 || len(part.Notes) >= manyNotes {
		return nil
	}
	base := Approval{Tool: j.action.Tool, Kinds: part.Kinds, Doubts: part.Notes, Publishes: part.Publishes}
	for _, host := range part.Hosts {
		base.Hosts = append(base.Hosts, strings.ToLower(host))
	}
	base.AgentsCode = slices.ContainsFunc(part.Notes, func(note string) bool { return strings.HasPrefix(note, "The agent ") })
	home := j.homeOf(part)
	if base.Project = j.projectOf(home); j.remote() {
		base.Doubts = append(slices.Clip(base.Doubts), "The project is on another computer.")
	}
	var writes []string
	for _, a := range part.Files {
		switch {
		case a.Path == "" && (a.Op.Writes() || a.Op == effect.OpRead):
			return nil
		case a.Op.Writes():
			writes = append(writes, fromRoot(j.realPath(a), home))
		case a.Op == effect.OpRead && mayHoldSecrets(j.realPath(a)):
			base.Doubts = append(slices.Clip(base.Doubts), "It reads "+j.realPath(a)+".")
		}
	}
	exact := base
	exact.Scope, exact.Subject, exact.Writes = ScopeExact, part.Text, slices.Compact(slices.Sorted(slices.Values(writes)))

	broad := base
	switch tool := j.action.Tool; {
	case tool == toolTerminal:
		// The facts show the branch from before the line runs.
		if slices.ContainsFunc(part.Runs, func(run effect.Run) bool { return run.FollowsBranch }) && r.leavesBranch() {
			return nil
		}
		return j.commandNeeds(part, home, base, exact)
	case zedrules.IsMCP(tool):
		broad.Scope, exact.Subject, exact.Digest = ScopeTool, "", digest(canonical(j.action.Input))
	case tool == "search_web" || tool == "web_search":
		broad.Scope = ScopeTool
	case tool == "fetch":
		if broad.Scope, broad.Subject = ScopeSite, siteOf(part.Text); broad.Subject == "" {
			return []Approval{exact}
		}
	case !Known(tool) || part.Text == "":
		return nil
	case r.paths:
		var names []string
		for _, a := range part.Files {
			names = append(names, fromRoot(j.realPath(a), home))
		}
		exact.Subject = strings.Join(slices.Compact(names), " → ")
		fallthrough
	default:
		return []Approval{exact}
	}
	return []Approval{broad, exact}
}

func (r reading) leavesBranch() bool {
	return slices.ContainsFunc(r.parts, func(part effect.Part) bool {
		return slices.ContainsFunc(part.Runs, func(run effect.Run) bool { return run.LeavesBranch })
	})
}

// commandNeeds is needs for a part of a command line.
func (j *judge) commandNeeds(part *effect.Part, home string, broad, exact Approval) []Approval {
	if len(part.Runs) == 0 {
		// A redirect is all in its text and its file. What else runs no program was not understood.
		if len(part.Files) == 0 || slices.Contains(part.Kinds, effect.Command) {
			return nil
		}
		return []Approval{exact}
	}
	run := part.Runs[0]
	alike, whole := true, true
	var literals []string
	for _, other := range part.Runs {
		if other.Dir == "" {
			return nil
		}
		broad.AgentsCode = broad.AgentsCode || other.Authored
		literal := strings.Join([]string{other.Literal, fromRoot(j.facts.Resolve(other.Dir), home), other.Push}, "\n")
		if whole = whole && other.Literal != "" && (other.Push == "" || other.Command != ""); other.Script != "" {
			literal += j.versionOf(other.Script, broad.AgentsCode)
		}
		literals = append(literals, literal)
		other.Literal = run.Literal
		alike = alike && reflect.DeepEqual(other, run)
	}
	folder := fromRoot(j.facts.Resolve(run.Dir), home)
	if folder == "." {
		folder = ""
	}
	var needs []Approval
	if alike && run.Command != "" {
		needs = j.widen(broad, run, folder, home)
	}
	if whole {
		if strings.Contains(run.Literal, "\x00<\x00") {
			exact.Subject += " << (the same input)"
		}
		slices.Sort(literals)
		exact.Folder, exact.AgentsCode, exact.Digest = folder, broad.AgentsCode, digest(strings.Join(slices.Compact(literals), "\n"))
		needs = append(needs, exact)
	}
	return needs
}

// widen gives the approvals that let a run have other arguments. What destroys, publishes
// or reaches outside the project has none, but for a push, which names all that it changes.
func (j *judge) widen(a Approval, run effect.Run, folder, home string) []Approval {
	a.With, a.Folder = run.With, folder
	// Of the project's folders, only an unknown command may mind which it starts in.
	if !effect.IsAbs(folder) && (run.Script != "" || !slices.Contains(a.Kinds, effect.Command) && len(a.Doubts) == 0) {
		a.Folder = ""
	}
	switch {
	case slices.Contains(a.Kinds, effect.Outside):
		return nil
	case run.Push != "":
		a.Scope, a.Subject = ScopePush, run.Push
	case a.Publishes || slices.Contains(a.Kinds, effect.Destroy):
		return nil
	case run.Site != "":
		a.Scope, a.Subject = ScopeSite, run.Site
	case run.Script != "":
		a.Scope, a.Subject = ScopeScript, fromRoot(j.facts.Resolve(run.Script), home)
		if fixed := a; !a.AgentsCode {
			fixed.Digest = j.versionOf(run.Script, false)
			return []Approval{fixed, a}
		}
	default:
		a.Scope, a.Subject = ScopeCommand, run.Command
	}
	return []Approval{a}
}

// unread is the version of a script that is missing, too large or no text.
const unread = "unread"

// versionOf stands for a script's content. The agent's own script has none, as it changes from one run to the next.
func (j *judge) versionOf(script string, agents bool) string {
	if agents {
		return ""
	}
	if text, ok := j.facts.ReadFile(script); ok {
		return digest(text)
	}
	return unread
}

// homeOf gives the root in which a part acts, or else the first.
func (j *judge) homeOf(part *effect.Part) string {
	place := ""
	if len(part.Runs) > 0 {
		place = part.Runs[0].Dir
	} else if len(part.Files) > 0 && TakesPaths(j.action.Tool) {
		place = part.Files[0].Path
	}
	if dir, _, ok := j.rootOf(place); ok {
		return j.facts.Resolve(dir)
	}
	if len(j.roots) == 0 {
		return ""
	}
	return j.roots[0].real
}

// projectOf names a root's project. A work copy belongs to its main checkout's.
func (j *judge) projectOf(root string) string {
	if root == "" {
		return ""
	}
	if repo := j.repo(root); repo.Main != "" {
		return moved(root, repo.Root, repo.Main)
	}
	return root
}

func fromRoot(p, root string) string {
	if rel, inside := effect.Below(p, root); inside && root != "" {
		return path.Clean(cmp.Or(rel, "."))
	}
	return p
}

// siteOf gives the scheme, host and port of a web address, or "" if a reader could take it for another site's.
func siteOf(address string) string {
	if address = strings.TrimSpace(address); !hasScheme.MatchString(address) {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.User != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" || strings.Contains(address, `\`) {
		return ""
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}

// canonical spells an input the same whatever the order of its keys.
func canonical(input json.RawMessage) string {
	return gjson.GetBytes(input, `@pretty:{"sortKeys":true}`).Raw
}
