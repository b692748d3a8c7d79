package api

import (
	"net/http"

	"chaperone/engine"
)

// Mode is a mode that Zed's agent panel may offer.
type Mode struct {
	Name        string `json:"name"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

// BuiltinModes lists the modes on offer to a user with no policy.
func BuiltinModes() []Mode { return offered(engine.NewPolicy(engine.Sources{})) }

// offered leaves out a mode whose name would give another, as bypass does while it is locked.
func offered(policy *engine.Policy) []Mode {
	var modes []Mode
	for _, m := range policy.Modes() {
		if policy.InMode(m.Name).ModeFor(nil, nil).Name == m.Name {
			modes = append(modes, Mode{m.Name, m.Title, m.Description})
		}
	}
	return modes
}

func (s *Server) modes(w http.ResponseWriter, _ *http.Request) {
	if s.options.Policy == nil {
		reply(w, http.StatusOK, BuiltinModes())
		return
	}
	reply(w, http.StatusOK, offered(s.options.Policy()))
}
