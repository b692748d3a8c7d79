package engine

import (
	"slices"

	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// onlyMentionsRm reports whether what Zed's guard takes for an rm of everything is mere text, such as a commit message.
// The parts that end in those words must be understood and delete nothing. If such a part only prints, all the
// others must be understood too, as one of them might run what it prints.
func onlyMentionsRm(parts []effect.Part) bool {
	mayRun := func(p effect.Part) bool { return slices.Contains(p.Kinds, effect.Command) }
	anyMayRun := slices.ContainsFunc(parts, mayRun)
	for _, p := range parts {
		if !zedrules.WipesEverything(p.Text) && !slices.ContainsFunc(p.Aliases, zedrules.WipesEverything) {
			continue
		}
		deletes := slices.Contains(p.Kinds, effect.Destroy) || slices.ContainsFunc(p.Files, func(a effect.Access) bool { return a.Op == effect.OpDelete })
		if deletes || mayRun(p) || anyMayRun && slices.Equal(p.Kinds, []effect.Kind{effect.Read}) {
			return false
		}
	}
	return true
}
