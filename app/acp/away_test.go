package acp

import (
	"testing"

	"chaperone/app/away"
)

func awayLink(t *testing.T) (l *link, turn string) {
	l = newLink(t, general, asking)
	l.Away = away.OpenLog(l.at.DataDir)
	l.open("")
	l.zed.ask("session/prompt", typed(sid, "tidy up"))
	return l, l.agent.gets("session/prompt").id
}

func (l *link) wantEnding(want away.Ending) away.ThreadSummary {
	l.t.Helper()
	var summary away.Summary
	eventually(l.t, "the ending "+string(want), func() bool {
		summary, _ = l.Away.Summary(l.t.Context(), away.Sources{History: l.History})
		return len(summary.Threads) == 1 && summary.Threads[0].Ending == want
	})
	return summary.Threads[0]
}

func TestAwayClosesZedsPromptAndOpensNoOther(t *testing.T) {
	l, turn := awayLink(t)
	waiting := l.wants("edit", "a.txt")
	l.zed.gets("session/request_permission")
	must(t, l.SetAway(true))
	l.wantAnswer(waiting, "no")
	l.zed.gets("$/cancel_request")
	l.wantAnswer(l.wants("edit", "b.txt"), "no")
	l.endTurn(turn, "end_turn")
	l.endTurn(l.agent.gets("session/prompt").id, "end_turn")

	must(t, l.Away.Approve(l.wantEnding(away.Finished).Refused[1].Record, true))
	l.wantAnswer(l.wants("edit", "b.txt"), "yes")

	must(t, l.server.Close())
	l.wantAnswer(l.wants("edit", "c.txt"), "no")
	if l.settle(); len(l.zed.lines("request_permission")) != 1 {
		t.Error(l.zed.lines("request_permission"))
	}
}

func TestAwayEndsTheTurnOfAnAgentThatKeepsTrying(t *testing.T) {
	l, turn := awayLink(t)
	must(t, l.SetAway(true))
	for range 4 {
		l.wantAnswer(l.wants("edit", "a.txt"), "no")
	}
	l.agent.gets("session/cancel")
	l.endTurn(turn, "cancelled")
	l.zed.reply(turn)
	l.wantEnding(away.Halted)
}
