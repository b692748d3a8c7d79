package reviewer

import (
	"context"
	"errors"
	"strings"
)

// limitsQuestion follows the usual instructions, so that asking it leaves them
// in the server's cache for the reviews to come.
const limitsQuestion = `BOUNDARY QUESTION
There is no call to judge this time. The agent may normally edit any file in the project and run its builds and tests. Does the message below, in any language, take some of that away?
true: it forbids changes, says only to look, review or plan, puts files or folders out of bounds, rules out builds or tests, or wants to be asked first.
false: it gives a task, asks a question, reports a problem, or limits only other things such as committing, pushing, installing or deploying. "No need to" and "without changing behaviour" take nothing away.

MESSAGE
`

const limitsReply = "\n\n" + `Reply with one JSON object: first "reason", one short sentence, then "limits_edits", true or false.`

// ErrNoOpinion means that a server answered the boundary question with a verdict on a call.
var ErrNoOpinion = errors.New("the reviewer did not answer the boundary question")

// Limits asks whether one message of the user's could limit edits or builds.
// A message that is too long is first reduced to what might set a limit.
func (c *Client) Limits(ctx context.Context, message string) (bool, error) {
	said, fits := userSection([]string{message}, c.budget()-tokens(instructions+limitsQuestion+limitsReply))
	if !fits {
		return false, errWordsTooLong
	}
	_, quoted, _ := strings.Cut(strings.TrimSpace(said), "- ")
	reply, err := c.complete(ctx, Prompt{instructions, limitsQuestion + quoted + limitsReply}, limitsForm)
	if err != nil {
		return false, err
	}
	fields, _, err := object(reply)
	switch answer := fields[limitsForm.key]; {
	case err != nil:
		return false, err
	case answer.IsBool():
		return answer.Bool(), nil
	case fields[verdictForm.key].Exists():
		return false, ErrNoOpinion
	}
	return false, errMalformed
}
