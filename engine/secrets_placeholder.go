package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"chaperone/engine/effect"
	"chaperone/engine/mask"
)

const placeholderReason = "The call holds a placeholder that stands for a secret in an earlier result, and would put it in the secret's place. " +
	"Refer to the secret by its variable's name, or edit the text around it and leave its line alone."

// placeholderUse refuses a command, a write or an unknown tool that is given a hidden value's placeholder.
// A search for it, or a question to the user about it, does no harm.
func (j *judge) placeholderUse(kinds []effect.Kind) finding {
	input := []byte(j.action.Input)
	// JSON may escape a letter or a dash too.
	if slices.ContainsFunc([]string{`\u002d`, `\u002D`, `\u004`, `\u006`, `\u007`}, func(escape string) bool { return bytes.Contains(input, []byte(escape)) }) {
		var decoded any
		_ = json.Unmarshal(input, &decoded) // the call has been read already
		input = fmt.Append(nil, decoded)
	}
	if !bytes.Contains(input, []byte(mask.PlaceholderMark)) || j.action.Tool != toolTerminal && slices.Equal(kinds, []effect.Kind{effect.Read}) {
		return finding{}
	}
	return finding{Deny, StepSecrets, placeholderReason, nil}
}
