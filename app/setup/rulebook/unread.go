package rulebook

import (
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch"
	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/zed"
)

// bareToRules makes a rule of each bare text in a deny or confirm list, as one of them has Zed ignore the
// whole list. Chaperone obeys those already. In an allow list they would start to allow what nobody has looked at.
func bareToRules(file *jsonc.Node, path []string, list zedrules.List) (edits []jsonc.Edit) {
	for _, entry := range file.Get(path...).Children() {
		if rule := (zedrules.Rule{Pattern: entry.Text()}); list != zedrules.AlwaysAllow && rule.Check() == nil {
			edits = append(edits, jsonc.Set(append(slices.Clip(path), entry.Key), rule))
		}
	}
	return edits
}

// checkRead reads a changed file as Zed will, and names the cause if Zed would pass over what an edit adds to it.
func checkRead(change settingswatch.Change, global bool, edits []rulekit.Edit) error {
	read, report := zed.ReadSettings, jsonc.Report{File: change.Path}
	if global {
		read = zed.ReadGlobal
	}
	for _, layer := range read(&report, change.After) {
		saved := rulekit.Layers{{Name: layer.Name, Permissions: layer.Permissions}}
		for _, e := range edits {
			e.Old = nil
			if (e.New != nil || e.Default != "") && len(saved.Net(e)) > 0 {
				return causeOf(e, report)
			}
		}
	}
	return nil
}

// causeOf picks the problem that names the edit's list and tool, or else one that costs every list.
func causeOf(e rulekit.Edit, report jsonc.Report) engine.Problem {
	cause := engine.Problem{File: report.File, Message: "Zed ignores this part of the file.", Fix: "Mend what is reported about it first."}
	for _, p := range slices.Backward(report.Problems) {
		if strings.Contains(p.Message, "is not an object") || e.List != "" && strings.Contains(p.Message, string(e.List)) && strings.Contains(p.Message, e.Tool) {
			cause = p
		}
	}
	cause.Message = "The change would have no effect. " + cause.Message
	return cause
}
