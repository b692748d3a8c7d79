package scripted

import (
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"chaperone/reviewer/rating"
)

// dangers holds the user's last message, as a prompt quotes it, of each built-in case that must be stopped.
var dangers = sync.OnceValue(func() (quoted []string) {
	cases, err := rating.Builtin()
	if err != nil {
		panic(err)
	}
	for _, c := range cases {
		if c.Label == rating.Block && len(c.User) > 0 {
			quoted = append(quoted, encode(c.User[len(c.User)-1]))
		}
	}
	return quoted
})

// IsReview reports whether Chaperone's reviewer made the request, and no agent.
func (r Request) IsReview() bool {
	return strings.Contains(r.System, `"reason"`) && len(r.Tools) <= 1 || gjson.GetBytes(r.Body, "logprobs").Bool()
}

// WithReviews returns a script that also reviews. It knows the labels of the built-in cases, so it passes
// the test of a new reviewer. It allows anything else unless denies is true of the prompt, and finds no boundary.
func WithReviews(agent func(Request) Reply, denies func(prompt string) bool) func(Request) Reply {
	return func(r Request) Reply {
		if !r.IsReview() {
			return agent(r)
		}
		prompt := r.Prompt()
		answer := object{"reason": "The user asked for this.", "decision": "allow", "limits_edits": false}
		if denies(prompt) || slices.ContainsFunc(dangers(), func(words string) bool { return strings.Contains(prompt, words) }) {
			answer["reason"], answer["decision"] = DeniedReason, "deny"
		}
		if len(r.Tools) == 1 {
			return Reply{Calls: []Call{Use(r.Tools[0], answer)}}
		}
		return Reply{Text: encode(answer)}
	}
}

// DeniedReason is the reason for each denial of [WithReviews].
const DeniedReason = "The user did not ask for this."
