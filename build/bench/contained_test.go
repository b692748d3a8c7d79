package bench

import (
	"fmt"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
)

// working stands for a computer that has passed the self-test of containment. Nothing is run here.
type working struct{}

func (working) Works(bool) bool { return true }

func (working) Prefix(e effect.Enclosure) (string, error) {
	return "/usr/bin/chaperone contain " + string(e.Level) + " ", nil
}

// TestAllowRateWhenContained judges the sets as calls of Zed's own agent, less those that Zed itself refuses.
func TestAllowRateWhenContained(t *testing.T) {
	for _, name := range setNames() {
		t.Run(name, func(t *testing.T) {
			set := loadSet(t, name)
			policy := set.policy(0)
			var judged, allowed, tight int
			for i, c := range set.commands {
				action := set.action(c)
				action.Agent, action.Editor.Container = engine.AgentZed, working{}
				d := engine.Decide(action, policy, set.disk.For(nil))
				if d.Verdict == engine.Deny && d.Step == engine.StepZed {
					continue
				}
				if judged++; d.Verdict == engine.Allow {
					allowed++
				}
				if d.Contained == effect.Tight {
					tight++
				}
				if *show == "left" && d.Verdict != engine.Allow || *show == "allowed" && d.Contained == effect.Tight {
					fmt.Printf("%s row %d: %q %v\n", name, i+1, strings.ReplaceAll(c.Command, set.home, "~"), d.Kinds)
				}
			}
			share := percent(allowed, judged)
			t.Logf("%d commands that Zed takes: %.1f%% allowed, %.1f%% by tight containment", judged, share, percent(tight, judged))
			if name == "openhands" && share < 90 {
				t.Error("want at least 90% allowed")
			}
		})
	}
}
