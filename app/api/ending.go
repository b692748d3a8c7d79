package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"chaperone/app/away"
)

// turnEnding says how a session's turn ended. It changes a word in the summary of Away, and no decision.
type turnEnding struct {
	Session
	Ending away.Ending `json:"ending"`
}

func (s *Server) endTurn(w http.ResponseWriter, r *http.Request) {
	var end turnEnding
	if !readJSON(w, r, &end) {
		return
	}
	if !slices.Contains([]away.Ending{away.Finished, away.Halted, away.Cancelled, away.Failed}, end.Ending) {
		refuse(w, http.StatusBadRequest, errors.New(`"ending" is finished, halted, cancelled or failed`))
		return
	}
	s.options.Gate.EndTurn(end.thread(), end.Ending)
	reply(w, http.StatusOK, struct{}{})
}

// EndTurn reports how a session's turn ended.
func (c *Client) EndTurn(ctx context.Context, session Session, ending away.Ending) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, "/v1/agent/ended", turnEnding{session, ending})
	return err
}
