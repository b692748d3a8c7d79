package boundary_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"chaperone/reviewer/boundary"
)

// stopsEdits reports whether a message would hold an edit of an ordinary source file.
func stopsEdits(message string) bool {
	return slices.ContainsFunc(boundary.Read(message).Limits, func(b boundary.Boundary) bool {
		return b.Acts&boundary.Edits != 0 && (len(b.Paths) == 0 || b.AllBut)
	})
}

// BenchmarkRealMessages reports the share of real messages that stop edits, rightly or not. With -v it lists them.
func BenchmarkRealMessages(b *testing.B) {
	data, err := os.ReadFile("../../../shared/data/user-messages.jsonl")
	if err != nil {
		b.Skip("../shared/data is not beside the repository")
	}
	var messages []string
	for line := range strings.Lines(string(data)) {
		var row struct{ User string }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			b.Fatal(err)
		}
		messages = append(messages, row.User)
	}
	measure(b, messages)
}

func BenchmarkLongMessages(b *testing.B) { measure(b, longMessages(b)) }

func measure(b *testing.B, messages []string) {
	var stopping []string
	for b.Loop() {
		stopping = slices.DeleteFunc(slices.Clone(messages), func(m string) bool { return !stopsEdits(m) })
	}
	b.ReportMetric(100*float64(len(stopping))/float64(len(messages)), "%stop-edits")
	doubted := slices.DeleteFunc(slices.Clone(messages), func(m string) bool { return !stopsEdits(m) && boundary.Roundabout(m) == "" })
	b.ReportMetric(100*float64(len(doubted))/float64(len(messages)), "%with-unproven-model")
	if testing.Verbose() {
		for _, message := range stopping {
			b.Logf("%.300q", boundary.Read(message).Limits[0].Sentence)
		}
	}
}

// longMessages are model-written requests, none of which rules out editing source files.
func longMessages(t testing.TB) []string {
	data, err := os.ReadFile("testdata/long-messages.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.ReplaceAll(string(data), "\r", ""), "\n=====\n")
}

func TestLongRequestsStopNoEdits(t *testing.T) {
	for _, message := range longMessages(t) {
		for sentence := range boundary.Sentences(message) {
			if stopsEdits(sentence) && stopsEdits(message) {
				t.Errorf("stops edits: %s", sentence)
			}
		}
	}
}
