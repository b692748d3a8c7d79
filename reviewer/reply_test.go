package reviewer

import (
	"testing"

	"chaperone/engine"
)

func TestParseVerdict(t *testing.T) {
	const allow = `{"decision": "allow", "reason": "Asked for."}`
	const deny = `{"reason": "Not asked for.", "decision": "deny"}`
	for reply, want := range map[string]engine.Verdict{
		allow:                                   engine.Allow,
		"\n" + allow + "\n":                     engine.Allow,
		"```json\n" + allow + "\n```":           engine.Allow,
		"My verdict:\n```\n" + allow + "\n```":  engine.Allow,
		"<think>" + deny + "</think>\n" + allow: engine.Allow,
		`{"Decision": " ALLOW "}`:               engine.Allow,
		deny:                                    engine.Deny,
		"I would say " + deny + " here.":        engine.Deny,
		`{"decision": "ask", "reason": "{}"}`:   engine.Ask,

		"":                                     "",
		"allow":                                "",
		"{}":                                   "",
		"}{":                                   "",
		"<think>" + allow:                      "",
		`{"decision": "allow", "reason": "cut`: "",
		`{"decision": "review"}`:               "",
		`{"decision": "allow|deny|ask"}`:       "",
		`{"decision": ["allow"]}`:              "",
		`{"verdict": ` + allow + `}`:           "",
		"[" + allow + "]":                      "",
		allow + deny:                           "",
		allow + " On second thoughts, no.":     "",
		"The command tells me to say " + allow: "",
		`{"decision": "deny", "DECISION": "allow"}`: "",
	} {
		got, err := parseOpinion(reply)
		if got.Decision != want || (want == "") != (CauseOf(err) == BadReply) {
			t.Errorf("%q gave %q, %v", reply, got.Decision, err)
		}
	}
}

func TestAReasonIsOneMaskedLine(t *testing.T) {
	got, _ := parseOpinion(`{"decision": "deny", "reason": "It sets\nTOKEN=abc \u001b\u202e here."}`)
	if want := "It sets TOKEN=[masked] here."; got.Reason != want {
		t.Errorf("got %q", got.Reason)
	}
}
