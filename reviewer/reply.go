package reviewer

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/engine"
	"chaperone/engine/mask"
)

// form is the shape of the reply that a request asks for.
type form struct {
	name string
	// field is the schema of the answer, which comes after the reason so that a
	// model with thinking off has put its grounds into words first.
	key, field string
}

var (
	verdictForm = form{"verdict", "decision", `{"type":"string","enum":["allow","deny","ask"]}`}
	limitsForm  = form{"boundary_question", "limits_edits", `{"type":"boolean"}`}
)

// schema gives the form as a JSON Schema. A bound on the reason keeps small
// models from rambling past the token limit; hosted services refuse the keyword.
func (f form) schema(bounded bool) json.RawMessage {
	reason := `{"type":"string"}`
	if bounded {
		reason = `{"type":"string","maxLength":240}`
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{"reason":%s,%q:%s},"required":["reason",%[2]q],"additionalProperties":false}`, reason, f.key, f.field)
}

// object finds the one JSON object of a reply. It is alone if nothing stands
// after it, and before it at most a code fence and its introduction.
func object(reply string) (fields map[string]gjson.Result, alone bool, err error) {
	reply = strings.TrimSpace(reply)
	if strings.HasPrefix(reply, "<think>") {
		var closed bool
		if _, reply, closed = strings.Cut(reply, "</think>"); !closed {
			return nil, false, errCutReply
		}
	}
	start, end := strings.IndexByte(reply, '{'), strings.LastIndexByte(reply, '}')
	switch {
	case strings.TrimSpace(reply) == "":
		return nil, false, errEmptyReply
	case start >= 0 && end < 0:
		return nil, false, errCutReply
	case start < 0 || end < start || !json.Valid([]byte(reply[start:end+1])):
		return nil, false, errMalformed
	}
	fields = map[string]gjson.Result{}
	for key, value := range gjson.Parse(reply[start : end+1]).ForEach {
		name := strings.ToLower(key.Str)
		if fields[name].Exists() {
			return nil, false, errMalformed
		}
		fields[name] = value
	}
	before, after := strings.TrimSpace(reply[:start]), strings.TrimSpace(reply[end+1:])
	fenced := after == "```" && strings.HasSuffix(strings.TrimSuffix(strings.ToLower(before), "json"), "```")
	return fields, fenced || before == "" && after == "", nil
}

// parseOpinion reads a reply. An allow amid prose does not count: the model may
// be quoting the agent, or taking it back.
func parseOpinion(reply string) (Opinion, error) {
	fields, alone, err := object(reply)
	if err != nil {
		return Opinion{}, err
	}
	decision := engine.Verdict(strings.ToLower(strings.TrimSpace(fields["decision"].Str)))
	if decision != engine.Deny && decision != engine.Ask && (decision != engine.Allow || !alone) {
		return Opinion{}, errMalformed
	}
	reason := tidy(fields["reason"].Str, 500)
	if reason == "" {
		reason = "The reviewer gave no reason."
	}
	return Opinion{decision, reason}, nil
}

// tidy makes text from a server one masked line of about limit bytes at most.
func tidy(text string, limit int) string {
	words := strings.FieldsFunc(clip(text, 8*limit), func(r rune) bool { return r == ' ' || invisible(r) })
	return clip(mask.Text(strings.Join(words, " ")), limit)
}
