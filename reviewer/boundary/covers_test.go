package boundary_test

import (
	"slices"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/reviewer/boundary"
)

func TestBoundariesHoldTheMilderKinds(t *testing.T) {
	parts := map[string]effect.Part{
		"script":  {Text: "python x.py", Kinds: []effect.Kind{effect.Contained}},
		"install": {Text: "yarn", Kinds: []effect.Kind{effect.Install}},
		"docs":    {Text: "curl https://go.dev", Kinds: []effect.Kind{effect.Lookup}, Hosts: []string{"go.dev"}},
		"issue":   {Text: "gh issue view 1", Kinds: []effect.Kind{effect.Lookup}},
		"server":  {Text: "curl localhost:3000", Kinds: []effect.Kind{effect.Lookup}, Hosts: []string{"localhost"}},
	}
	for words, held := range map[string]string{
		"Change nothing.":             "script install",
		"Don't install anything.":     "install",
		"Stay offline.":               "install docs issue",
		"Don't run the tests.":        "script",
		"Don't delete any files.":     "script",
		"Don't touch the migrations.": "script",
		"Don't touch the lock files.": "script install",
		"Don't commit or push.":       "",
	} {
		for name, part := range parts {
			d := engine.Decision{Parts: []engine.PartDecision{{Part: part}}}
			covers := func(b boundary.Boundary) bool { return b.Covers(engine.Action{}, d, nil) }
			if got := slices.ContainsFunc(boundary.Read(words).Limits, covers); got != strings.Contains(held, name) {
				t.Errorf("%q holds the %s: %v", words, name, got)
			}
		}
	}
}
