package rulekit

import (
	"slices"

	"chaperone/engine/rustregex"
	"chaperone/engine/zedrules"
)

// Conflicts lists the rules and defaults in Zed's settings that the mode would
// override, or that would keep its reviewer from deciding. It is for someone
// about to connect. No mend makes Zed alone looser than it is now, so a setting
// that can only be settled by loosening it has none.
func Conflicts(s Setting) []Finding {
	l := newLinter(s)
	l.entries = slices.DeleteFunc(slices.Clone(l.entries), func(e *entry) bool { return e.layer.Reader != ByZed || !e.layer.Active })
	return l.run(l.conflict)
}

func (l *linter) conflict(e *entry) *Finding {
	switch {
	case e.isDefault() && !l.decides(e), e.tool != "" && l.unknownTool(e) != nil:
		return nil
	case e.err != nil:
		return e.finding(Invalid, "Zed rejects this pattern, so it denies every use of this tool in any mode. Mend it under Rules.")
	case e.mode == zedrules.Deny:
		return e.note(StopsAuto, "Whatever no rule allows is denied here, in every mode. Changing that would also loosen Zed alone, so it is left to you under Rules.")
	case e.list == zedrules.AlwaysDeny, l.neverMatches(e) != nil:
		return nil
	}
	if f := l.tooBroad(e); f != nil && (l.Mode.Reviews() || e.isDefault() || e.rule.Blanket()) {
		return e.withoutLoosening(f)
	}
	if f := l.noEffect(e); f != nil && !f.Note {
		return e.withoutLoosening(f)
	}
	if !l.Mode.Reviews() || e.tool == "" || e.isDefault() && e.tool == zedrules.Terminal {
		return nil
	}
	var mends []Fix
	edits, ok := l.drop(e)
	if ok {
		mends = append(mends, Fix{Label: "Let " + l.Mode.Title + " mode decide", Edits: edits})
	}
	switch {
	case e.mode == zedrules.Allow:
		return e.finding(StopsAuto, "Every use of this tool would run with no review.", mends...)
	case e.mode == zedrules.Confirm:
		return e.finding(StopsAuto, "You would be asked about every use of this tool. Zed alone asks without this setting too.", mends...)
	case e.list != zedrules.AlwaysConfirm:
		return nil
	case !ok:
		return e.note(StopsAuto, "You would answer these yourself, in Zed's own prompt. Zed alone needs this rule, so it stays.")
	}
	notify := Fix{Label: "Ask me by notification", Edits: append(slices.Clone(edits), e.copyTo(l.ownLayer(), e.tool))}
	if e.rule.Blanket() {
		return e.finding(StopsAuto, "It matches nearly anything, so you would answer every call yourself.", mends...)
	}
	return e.note(StopsAuto, "You would answer these yourself, in Zed's own prompt.", notify, mends[0])
}

// withoutLoosening keeps the mends that allow nothing that the entry did not.
func (e *entry) withoutLoosening(f *Finding) *Finding {
	f.Fixes = slices.DeleteFunc(f.Fixes, func(m Fix) bool {
		return slices.ContainsFunc(m.Edits, func(edit Edit) bool {
			if edit.New == nil {
				return false
			}
			re, _ := edit.New.Regexp()
			return !covers(e, &entry{re: re})
		})
	})
	return f
}

// drop returns the edits that take a setting away and leave Zed alone asking
// wherever it asked before. It is not ok if there are none.
func (l *linter) drop(e *entry) (edits []Edit, ok bool) {
	zed := l.zed.Permissions()
	own := zed.Tools[e.tool].Default
	if own == zedrules.Deny || zed.Default == zedrules.Deny && (own == "" || e.isDefault()) {
		return nil, false
	}
	if !e.isDefault() {
		edits = append(edits, e.removal())
		for _, other := range l.inForce[e.tool] {
			if !other.allows() || other.layer.Reader != ByZed {
				continue
			}
			if _, both := rustregex.Find([]*rustregex.Regexp{e.re, other.re}, nil); both != rustregex.No {
				return nil, false
			}
		}
	}
	for _, other := range l.entries {
		switch {
		case !other.isDefault():
		case other.tool == e.tool && e.isDefault():
			edits = append(edits, other.removal())
		case other.tool == e.tool && other.allows() && l.decides(other),
			other.tool == "" && other.allows() && l.decides(other) && (own == "" || e.isDefault()):
			edits = append(edits, Edit{Layer: other.layer.Name, Tool: other.tool, Default: zedrules.Confirm})
		}
	}
	return edits, true
}
