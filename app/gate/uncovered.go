package gate

import (
	"context"
	"slices"

	"chaperone/engine"
	"chaperone/engine/effect"
)

// shielding is a container whose tight commands cannot change what a restore point lacks.
type shielding struct {
	engine.Container
	lacking []string
}

func withinAny(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return effect.Within(p, dir) })
}

func (s *shielding) Prefix(e effect.Enclosure) (string, error) {
	if e.Level == effect.Tight {
		// The deepest entry decides, so none may lie in a hidden folder, and no writable one beneath them.
		shown := slices.DeleteFunc(slices.Clone(s.lacking), func(p string) bool {
			return slices.ContainsFunc(e.Hidden, func(hidden string) bool {
				return effect.Within(p, hidden) && !slices.ContainsFunc(e.Writable, func(open string) bool { return effect.Within(open, hidden) && effect.Within(p, open) })
			})
		})
		e.ReadOnly = slices.Concat(e.ReadOnly, shown)
		e.Writable = slices.DeleteFunc(slices.Clone(e.Writable), func(p string) bool { return withinAny(p, s.lacking) })
	}
	return s.Container.Prefix(e)
}

// prepareShielded is [Gate.prepare], but where the point lacks a few files, such as a large
// data set, the calls that are to run tightly contained get those read-only.
func (g *Gate) prepareShielded(ctx context.Context, calls []*call) *point {
	p := g.prepare(ctx, calls)
	if !slices.ContainsFunc(calls, (*call).runsTight) || p == nil || p.complete() || p.taken.Lacking == nil {
		return p
	}
	lacking := p.taken.Lacking
	g.unprepare(calls, p)
	for _, c := range calls {
		c.Editor.Container = &shielding{c.Editor.Container, lacking}
	}
	// This wraps the commands anew, and keeps the answers that were given.
	g.checkAgain(calls, true)
	g.answerAll(ctx, calls)
	if p = g.prepare(ctx, calls); p != nil {
		p.shielded = lacking
	}
	return p
}
