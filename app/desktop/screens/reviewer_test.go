package screens

import (
	"testing"

	"chaperone/reviewer"
	"chaperone/settingswatch"
)

func TestZedsProvidersAndTheReviewersAgree(t *testing.T) {
	for _, p := range settingswatch.Load(settingswatch.LocateIn(t.TempDir())).Zed.Providers {
		if p.Hosted() {
			continue
		}
		server, err := reviewer.Locate(p.ID, p.DefaultURL)
		if err != nil {
			t.Fatal(err)
		}
		if at, _ := server.Provider(); at.ID != p.ID || at.Title != p.Title || at.KeyEnv[0] != p.KeyEnv {
			t.Errorf("Zed's address of %s leads to %+v", p.Title, at)
		}
	}
}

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
