package acp

import (
	"slices"
	"testing"

	"chaperone/app/undo"
)

func TestAStepEndsWithItsCallOrItsTurn(t *testing.T) {
	l, turn := started(t, general, `{"mode":"accept-edits"}`)
	l.Undo = undo.New(l.at.DataDir, l.Exclusions)
	t.Cleanup(func() { l.Undo.Close() })
	closed := func(count int) (steps []undo.Step) {
		eventually(t, "the step's end", func() bool {
			steps, _ = l.Undo.Steps(t.Context(), undo.Filter{})
			return len(steps) == count && !slices.ContainsFunc(steps, func(s undo.Step) bool { return len(s.OpenIn) > 0 })
		})
		return steps
	}

	l.wantAnswer(l.wants("edit", "a.txt"), "yes")
	write(t, l.project+"/a.txt", "agent")
	l.agent.send(notification("session/update", object{"sessionId": sid, "update": object{"sessionUpdate": "tool_call_update", "toolCallId": "c-a.txt", "status": "completed"}}))
	first := closed(1)[0]
	write(t, l.project+"/a.txt", "user")

	l.wantAnswer(l.wants("edit", "b.txt"), "yes")
	write(t, l.project+"/b.txt", "agent")
	l.endTurn(turn, "end_turn")
	if files := closed(2)[1].Files; len(files) != 1 || files[0].Path != "b.txt" {
		t.Errorf("the second step changed %+v", files)
	}
	if plan, err := l.Undo.Plan(t.Context(), undo.Request{Step: first.ID}); err != nil || !plan.Stopped {
		t.Errorf("the user's edit does not stop the undo: %+v, %v", plan, err)
	}
}
