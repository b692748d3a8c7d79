package rulekit

import (
	"slices"

	"chaperone/engine/zedrules"
)

// Zed keeps rules by tool, so a rule for all the tools that change files is a copy in each. To the user it is one rule.

// Copies names the other tools that change files and hold the same rule in the same list.
func (l Layer) Copies(tool string, list zedrules.List, rule zedrules.Rule) []string {
	return slices.DeleteFunc(Kin(tool), func(other string) bool { return lastIndex(l.Permissions.Tools[other].Rules(list), &rule) < 0 })
}

// Together groups the edits that do the same to the copies of one rule.
func Together(edits []Edit) (groups [][]Edit) {
	type change struct {
		layer    string
		list     zedrules.List
		old, new zedrules.Rule
	}
	valueOf := func(rule *zedrules.Rule) zedrules.Rule {
		if rule == nil {
			return zedrules.Rule{}
		}
		return zedrules.Rule{Pattern: rule.Pattern, CaseSensitive: rule.CaseSensitive}
	}
	at := map[change]int{}
	for _, e := range edits {
		if key := (change{e.Layer, e.List, valueOf(e.Old), valueOf(e.New)}); e.List != "" && len(Kin(e.Tool)) > 0 {
			if i, seen := at[key]; seen {
				groups[i] = append(groups[i], e)
				continue
			}
			at[key] = len(groups)
		}
		groups = append(groups, []Edit{e})
	}
	return groups
}

// joinCopies lets each mend settle its finding in all the copies of the rule that have it.
func joinCopies(findings []Finding) []Finding {
	type matter struct {
		placed
		message string
	}
	first := map[matter]*Finding{}
	for i := range findings {
		f := &findings[i]
		if f.Rule == nil || len(Kin(f.Tool)) == 0 {
			continue
		}
		key := matter{Edit{Layer: f.Layer, List: f.List}.place(*f.Rule), f.Message}
		joined := first[key]
		if joined == nil {
			first[key] = f
			continue
		}
		if joined.Tool == f.Tool {
			continue
		}
		for j := range joined.Fixes {
			if k := slices.IndexFunc(f.Fixes, func(m Fix) bool { return m.Label == joined.Fixes[j].Label }); k >= 0 {
				joined.Fixes[j].Edits = append(joined.Fixes[j].Edits, f.Fixes[k].Edits...)
			}
		}
		f.Fixes, f.Repeat = joined.Fixes, true
	}
	return findings
}
