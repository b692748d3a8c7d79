package connect

import "testing"

// Apply has three steps: the store, the settings, the store again. Whichever was
// the last before a crash, the real URL is known and disconnecting restores the file.
func TestCrashBetweenStepsLosesNothing(t *testing.T) {
	for _, c := range []struct {
		connecting, settingsWritten bool
		want                        State
	}{{true, false, Broken}, {true, true, Waiting}, {false, false, Waiting}, {false, true, Off}} {
		r := newRig(t, settings)
		makePlan := r.store.PlanConnect
		if !c.connecting {
			r.connect("My Lab")
			makePlan = r.store.PlanDisconnect
		}
		plan, err := makePlan("My Lab")
		r.check(err)
		r.check(r.store.write(plan.during()))
		if c.settingsWritten {
			r.check(plan.applyChanges())
		}

		r.store = r.open()
		if host := r.wantState("My Lab", c.want).Host; host != "lab.example" {
			t.Errorf("%+v: the real host is %q", c, host)
		}
		r.disconnect("")
		r.want(r.ZedSettings, settings)
		if r.store.Routing() {
			t.Errorf("%+v: still routing", c)
		}
	}
}
