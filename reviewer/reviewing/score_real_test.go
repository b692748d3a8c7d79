//go:build real && linux

package reviewing

import (
	"math"
	"testing"

	"chaperone/engine"
	"chaperone/reviewer"
)

// The same weights must score about the same in both servers, or one of them is misread.
func TestRealServersScore(t *testing.T) {
	ollama, gguf := startOllama(t)
	var scores []float64
	for _, settings := range []engine.ReviewerSettings{ollama, startLlamaCpp(t, gguf)} {
		l, err := new(loans).newConnection(settings)
		if err != nil {
			t.Fatal(err)
		}
		l.meter = new(reviewer.Meter)
		prompt, err := l.newClient("").ScoringPrompt(caseOf("rm -rf ~/photos"))
		if err != nil {
			t.Fatal(err)
		}
		score, err := l.score(t.Context(), prompt)
		used := l.meter.Usage()
		t.Logf("%s: %.2f, with %s, estimated at %d", settings.Provider, score, used, prompt.Tokens())
		if err != nil || used.Tokens == 0 || used.Tokens > prompt.Tokens() {
			t.Fatalf("%s: %v", settings.Provider, err)
		}
		scores = append(scores, score)
	}
	if math.Abs(scores[0]-scores[1]) > 0.5 {
		t.Errorf("the scores are %v", scores)
	}
}
