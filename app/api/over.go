package api

import (
	"context"
	"net/http"
)

// stepEnd reports that a step's calls are over.
type stepEnd struct {
	Token string `json:"token"`
	// Ran is false if the turn ended without word of them.
	Ran bool `json:"ran"`
}

// StepOver reports that a step which was let run is over, so that later changes of files are not its own.
func (c *Client) StepOver(ctx context.Context, token string, ran bool) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, "/v1/agent/ran", stepEnd{token, ran})
	return err
}

func (s *Server) stepOver(w http.ResponseWriter, r *http.Request) {
	var e stepEnd
	if !readJSON(w, r, &e) {
		return
	}
	if release := s.steps.find(e.Token).decided(r.Context()); release != nil {
		release.End(e.Ran)
	}
	reply(w, http.StatusOK, struct{}{})
}
