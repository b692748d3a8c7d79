package engine

// NeedsPerson reports whether Never prompt would refuse a call that this decision does not: it asks, or
// Zed would. An ask about an artifact store alone waits there too. d must not be approved yet.
func (d Decision) NeedsPerson() bool {
	if d.Verdict == Deny {
		return false
	}
	if d.Step == StepArtifacts {
		d.Verdict = Allow
	}
	d.mode.silent = true
	return d.finish().Verdict == Deny
}

// AsksUser reports whether a tool does nothing but wait for the user's answer to a question.
func AsksUser(tool string) bool { return tool == "ask_user" }
