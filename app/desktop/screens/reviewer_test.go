package screens

import (
	"testing"

	"chaperone/reviewer"
	"chaperone/settingswatch"
)

// Neither package may import the other, so each lists the providers with the addresses that it needs.
func TestZedsProvidersAndTheReviewersAgree(t *testing.T) {
	providers := settingswatch.Load(settingswatch.LocateIn(t.TempDir())).Zed.Providers
	if len(providers) != len(reviewer.Providers) {
		t.Errorf("Zed has %d providers, and the reviewer %d", len(providers), len(reviewer.Providers))
	}
	for _, p := range providers {
		known, ok := asReviewer(p)
		if !ok || known.Name != p.Title || known.KeyEnv[0] != p.KeyEnv {
			t.Fatalf("%+v is %+v to the reviewer", p, known)
		}
		server, err := reviewer.Locate(known.ID, p.DefaultURL)
		if err != nil {
			t.Fatal(err)
		}
		if at, _ := server.Provider(); at.ID != known.ID {
			t.Errorf("Zed's address of %s leads to %q", p.Title, at.ID)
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
