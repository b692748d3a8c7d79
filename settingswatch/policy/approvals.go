package policy

import (
	"slices"

	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
)

// checkApprovals reports the approvals that can cover nothing. They only cost an ask, so the file still applies.
func checkApprovals(r *jsonc.Report, root *jsonc.Node) {
	const mend = "Remove it, and answer Always to the call again."
	for _, approval := range root.Get("approvals").Children() {
		if scope := engine.Scope(approval.Get("scope").Text()); !slices.Contains(engine.Scopes, scope) {
			r.Warn(approval, mend, "An approval has the unknown scope %.40q, so it covers nothing.", scope)
		}
		if project := approval.Get("project"); project.Text() != "" && !fullPath.MatchString(project.Text()) {
			r.Warn(project, "Write it from the top, or from ~ for your home folder.", "%.60q is not a full path, so its approval covers nothing.", project.Text())
		}
	}
}
