package screens

import (
	"testing"

	"chaperone/engine"
)

func TestDescribeCells(t *testing.T) {
	for name, want := range map[string]string{
		engine.ModePlan:    "Allows read. Denies the rest.",
		engine.ModeAuto:    "Allows read, edit, build, contained, lookup and install. Reviews the rest.",
		engine.ModeDefault: "Allows read. Asks about edit, build, contained, command, destroy, outside and tool. Denies the rest.",
		engine.ModeBypass:  "Allows every kind of action.",
	} {
		mode, _ := engine.FindMode(engine.BuiltinModes(), name)
		if got := describeCells(mode); got != want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
