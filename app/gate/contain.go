package gate

import (
	"chaperone/app/contain"
	"chaperone/engine"
)

// ContainerOf makes a wrapper the engine's means to contain.
func ContainerOf(w *contain.Wrapper) engine.Container { return container{w} }

type container struct{ *contain.Wrapper }

func (c container) Works(inZedSandbox bool) bool {
	if inZedSandbox {
		return c.Status().InZed.Works
	}
	return c.Status().Plain.Works
}

// trial is a container for calls that are only tried, whose terms need not be stored.
type trial struct{ engine.Container }

func (trial) Prefix(e engine.Enclosure) (string, error) {
	return "chaperone " + contain.Command + " " + string(e.Level) + " ", nil
}

// trialContainer is nil if the gate has no means to contain.
func (g *Gate) trialContainer() engine.Container {
	if g.Container == nil {
		return nil
	}
	return trial{g.Container}
}
