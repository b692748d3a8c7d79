package facts

import (
	"slices"

	"chaperone/engine"
	"chaperone/engine/effect"
)

// revised marks a file that the thread changed and whose earlier content could
// be brought back, so that all of it is git's or the thread's. To the engine it
// is [effect.Changed]; stored, that value marks content that nothing brings back.
const revised effect.Origin = "revised"

func (v *view) Origin(p string) effect.Origin {
	if len(v.written) == 0 {
		return effect.Untouched
	}
	p = v.Resolve(p)
	if origin, exact := v.written[p]; exact && origin != revised {
		return origin
	}
	origin := effect.Untouched
	for file, other := range v.written {
		switch {
		case effect.Within(p, file) && other == effect.Downloaded:
			return other
		case effect.Within(p, file) || effect.Within(file, p):
			origin = effect.Changed
		}
	}
	return origin
}

// Writes returns the entries to add to a thread's written files for a call that
// is about to run. Call it first, as it looks at what the call will replace.
func (d *Disk) Writes(written map[string]effect.Origin, decision engine.Decision) map[string]effect.Origin {
	var v *view
	var writes map[string]effect.Origin
	carries := false
	for _, part := range decision.Parts {
		if !slices.ContainsFunc(part.Files, func(a effect.Access) bool { return a.Op.Writes() }) {
			continue
		}
		if v == nil {
			v, writes = d.view(written), map[string]effect.Origin{}
		}
		// What a rename brings along was not made by the thread.
		carries = carries || slices.ContainsFunc(part.Files, func(a effect.Access) bool {
			return a.Op == effect.OpMove && (a.Path == "" || !v.Recoverable(v.Resolve(a.Path)))
		})
		for _, a := range part.Files {
			if !a.Op.Writes() || a.Op == effect.OpDelete || a.Op == effect.OpMove || a.Path == "" {
				continue
			}
			at := v.follow(a.Path, 0)
			switch before := written[at.path]; {
			case at.exists && (a.Op == effect.OpCreate || !at.mode.IsRegular() && !at.mode.IsDir()):
				// Making what is already there changes nothing, nor does writing to a device.
			case carries:
				writes[at.path] = effect.Changed
			case a.Download && (!at.exists || a.Op == effect.OpReplace && !at.mode.IsDir()):
				writes[at.path] = effect.Downloaded
			case !at.exists:
				writes[at.path] = effect.Created
			case before != effect.Untouched:
			case v.Recoverable(at.path):
				writes[at.path] = revised
			default:
				writes[at.path] = effect.Changed
			}
		}
	}
	return writes
}
