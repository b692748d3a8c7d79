package engine_test

import (
	"testing"

	"chaperone/engine"
)

func TestProblemNamesOnlyThePlaceThatItHas(t *testing.T) {
	for want, problem := range map[string]engine.Problem{
		"policy.json:3: It is wrong. Mend it.": {File: "policy.json", Line: 3, Message: "It is wrong.", Fix: "Mend it."},
		"policy.json: It is wrong.":            {File: "policy.json", Message: "It is wrong."},
		"It is wrong. Mend it.":                {Message: "It is wrong.", Fix: "Mend it."},
	} {
		if got := problem.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
