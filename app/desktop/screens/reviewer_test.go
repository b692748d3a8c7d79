package screens

import "testing"

// No server is asked for these: the address alone settles them.
func TestReachFollowsTheAddress(t *testing.T) {
	for address, want := range map[string]ReviewerReach{
		"https://llm.example/v1":     {Host: "llm.example"},
		"http://box.example:8080/v1": {Host: "box.example:8080", Unencrypted: true},
		"http://localhost:1234/v1":   {Relay: true},
	} {
		if got, err := new(Reviewer).Reach(t.Context(), ReviewerChoice{Provider: "openai", URL: address}); got != want || err != nil {
			t.Errorf("%s: %+v, %v", address, got, err)
		}
	}
}
