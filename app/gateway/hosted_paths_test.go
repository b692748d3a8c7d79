package gateway

import "testing"

func TestEachPathHasItsHost(t *testing.T) {
	for path, want := range map[string]string{
		"/completions": "cloud.", "/models": "cloud.", "/client/users/connect": "cloud.", "/releases/stable/latest/asset": "cloud.", "/new": "cloud.",
		"/extensions": "api.", "/extensions/html/download": "api.", "/telemetry/events": "api.",
		"/rpc": "", "/api/release_notes/v2/stable/1.0.0": "",
	} {
		of := hostedPaths[firstSegment(path)]
		if got := hostedURL("https://zed.dev", of); got != "https://"+want+"zed.dev" {
			t.Errorf("%s goes to %s", path, got)
		}
		if got := hostedURL("https://own.example/zed", of); got != "https://own.example/zed" {
			t.Errorf("%s of the user's own server goes to %s", path, got)
		}
	}
}
