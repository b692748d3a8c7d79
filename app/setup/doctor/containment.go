package doctor

import (
	"context"

	"chaperone/app/contain"
	"chaperone/engine"
)

// containment runs the self-test. Its failure is no fault, as commands are then judged without it.
func (e *exam) containment(context.Context) {
	if e.settings.Policy.Containment == engine.ContainmentOff {
		e.add(Note, "Switch it on in Settings.", "It is switched off, so builds and tests can do whatever you can.")
		return
	}
	status := contain.New(e.Locations.DataDir, contain.Program()).Status()
	switch {
	case !status.Plain.Works:
		e.add(Note, status.Plain.Fix, "Builds, tests and scripts are not contained. %s", status.Plain.Cause)
	case !status.InZed.Works && !e.settings.Zed.Sandbox.Unsandboxed:
		e.add(Note, status.InZed.Fix, "Commands are contained only where Zed runs them without its own sandbox. %s", status.InZed.Cause)
	default:
		e.fine("The self-test passed: builds, tests and scripts run contained.")
	}
}
