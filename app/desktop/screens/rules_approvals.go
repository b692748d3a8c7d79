package screens

import (
	"context"
	"slices"

	"chaperone/app/history"
	"chaperone/engine"
)

// ApprovalView is an approval as a person is shown it.
type ApprovalView struct {
	ID    string `json:"id"`
	Words string `json:"words"`
	// Project is "" for one that holds everywhere.
	Project string `json:"project"`
	// Use counts the calls that it has let run or, for a suggestion, that the user allowed.
	Use history.Use `json:"use"`
}

func (e *Env) viewApproval(a engine.Approval, use history.Use) ApprovalView {
	return ApprovalView{a.ID(), a.Words(), e.Tilde(a.Project), use}
}

// Approvals lists those in the policy, the newest first.
func (r *Rules) Approvals(ctx context.Context) []ApprovalView {
	// A history that cannot be read is reported on Home, and must not keep an approval from being removed.
	uses, _ := r.env.History.Uses(ctx)
	var views []ApprovalView
	listed := map[string]bool{}
	for _, a := range slices.Backward(r.env.Settings.Current().Policy.Approvals) {
		if id := a.ID(); !listed[id] {
			listed[id], views = true, append(views, r.env.viewApproval(a, uses[id]))
		}
	}
	return views
}

// Revoke proposes to remove an approval.
func (r *Rules) Revoke(id string) (Proposal, error) {
	return r.env.proposePolicy(r.env.book().Revoke(id))
}
