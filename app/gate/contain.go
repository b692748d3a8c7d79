package gate

import (
	"slices"
	"strings"

	"chaperone/app/contain"
	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// ContainerOf makes a wrapper the engine's means to contain.
func ContainerOf(w *contain.Wrapper) engine.Container { return container{w} }

type container struct{ *contain.Wrapper }

func (c container) Works(inZedSandbox bool) bool {
	if inZedSandbox {
		return c.Status().InZed.Works
	}
	return c.Status().Plain.Works
}

// trial is a container for calls that are only tried, whose terms need not be stored.
type trial struct{ engine.Container }

func (trial) Prefix(e effect.Enclosure) (string, error) {
	return "chaperone " + contain.Command + " " + string(e.Level) + " ", nil
}

// trialContainer is nil if the gate has no means to contain.
func (g *Gate) trialContainer() engine.Container {
	if g.Container == nil {
		return nil
	}
	return trial{g.Container}
}

// foreseeCode tells each command of the contained ones that Zed starts with it. Their code may lay a link where it reads or writes.
func (g *Gate) foreseeCode(calls []*call) {
	commands := filter(calls, func(c *call) bool { return c.Tool == zedrules.Terminal && c.Editor.Container != nil })
	if len(commands) < 2 {
		return
	}
	levels := make([]effect.Containment, len(commands))
	each(commands, func(c *call) { levels[slices.Index(commands, c)] = g.rules(c).Contained })
	for i, c := range commands {
		c.Editor.Beside = effect.Closest(slices.Concat(levels[:i], levels[i+1:]))
	}
}

func (c *call) runsTight() bool { return c.live() && c.decision.Contained == effect.Tight }

// reopenTight has the calls judged anew that were to run tightly contained, if the restore point cannot
// take back all that they may do. It reports whether there are any. The batch's grants go meanwhile.
func (g *Gate) reopenTight(calls []*call, p *point) bool {
	tight := filter(calls, (*call).runsTight)
	if len(tight) == 0 {
		return false
	}
	roots := strings.Join(calls[0].Workspace, ", ")
	if p.complete() {
		g.seen.remark("scripts in "+roots, engine.Problem{})
		return false
	}
	if p != nil && p.taken.Err == nil {
		g.seen.remark("scripts in "+roots, engine.Problem{
			Message: "Scripts in " + roots + " are reviewed and not contained, as not all that they may change can be undone. " + p.taken.Gap,
			Fix:     "Move what is too large out of the project, or list its folder as an artifact store under Places.",
		})
	}
	g.unprepare(calls, p)
	for _, c := range calls {
		c.Editor.Unrestorable = true
	}
	for _, c := range tight {
		c.model, c.choice = "", ""
		g.reopen(c, c.decision, "")
	}
	return true
}
