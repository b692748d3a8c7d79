package screens

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"chaperone/app/setup/connect"
	"chaperone/engine"
	"chaperone/engine/providers"
	"chaperone/reviewer"
	"chaperone/settingswatch/zed"
)

// ReviewerSuggestion is a reviewer at the provider that Zed uses, which needs no key and no download.
type ReviewerSuggestion struct {
	Choice ReviewerChoice `json:"choice"`
	// Title names the provider, and Cost says in a sentence what reviews there cost.
	Title string `json:"title"`
	Cost  string `json:"cost"`
}

// Suggestion gives nil if Zed has no provider that could be connected, or no model of it is known.
// It asks no server, and turns nothing on.
func (r *Reviewer) Suggestion() *ReviewerSuggestion {
	settings := r.env.Settings.Current().Zed
	guard := r.env.Connections.Overview(r.env.Settings.Current(), nil).Guard
	// A connection that works comes before the one that the first run and Home offer to make.
	var candidates []connect.Connection
	if c := guard.Connection; c != nil && c.Connected() {
		candidates = append(candidates, *c)
	}
	candidates = append(candidates, slices.DeleteFunc(r.env.Connections.List(settings), func(c connect.Connection) bool { return !c.Connected() })...)
	if c := cmp.Or(guard.Offer, guard.Connection); c != nil && c.CanConnect && r.env.Locations.ZedFound() {
		candidates = append(candidates, *c)
	}
	for _, c := range candidates {
		if p, found := r.provider(c.Name); found && c.Kind == connect.Provider {
			if suggestion := suggest(p, settings.DefaultModel); suggestion.Choice.Model != "" {
				return &suggestion
			}
		}
	}
	return nil
}

// provider finds one of Zed's providers, with its real address.
func (r *Reviewer) provider(id string) (zed.Provider, bool) {
	all := r.env.Connections.Providers(r.env.Settings.Current().Zed)
	if i := slices.IndexFunc(all, func(p zed.Provider) bool { return p.ID == id }); i >= 0 {
		return all[i], true
	}
	return zed.Provider{}, false
}

func suggest(p zed.Provider, current zed.Model) ReviewerSuggestion {
	s := ReviewerSuggestion{Choice: ReviewerChoice{Connection: p.ID}, Title: p.Title}
	var inUse, first string
	if current.Provider == p.ID && !slices.Contains(p.Bypassing, current.Model) {
		inUse = current.Model
	}
	models := slices.DeleteFunc(slices.Clone(p.Models), func(m string) bool { return slices.Contains(p.Bypassing, m) })
	if len(models) > 0 {
		first = models[0]
	}
	builtin, _ := providers.Find(p.ID)
	if builtin.Local() {
		// The agent's model is loaded already, and a second one may not fit beside it.
		s.Choice.Model = cmp.Or(inUse, first)
		if server := reviewer.Connected(p.ID, p.URL); !server.Hosted() && (reviewer.Model{Name: s.Choice.Model}).Cloud() == "" {
			s.Cost = "It costs no money, only the time of your own server at " + server.Host() + "."
			return s
		}
	} else {
		known := builtin.QuickModel()
		if p.URL != p.DefaultURL && first != "" {
			known = "" // another server, whose models Zed's settings name
		}
		s.Choice.Model, s.Choice.PickModel = cmp.Or(reviewer.QuickModel(models), known, inUse, first), true
	}
	s.Cost = fmt.Sprintf("%s bills you for about 1,000 tokens a review, and once for some 80 to 230 reviews that test the model.", p.Title)
	return s
}

// useConnection makes the reviewer a model behind one of the gateway's connections, which need not be made yet.
func (r *Reviewer) useConnection(settings engine.ReviewerSettings) (Proposal, error) {
	p, found := r.provider(settings.Connection)
	switch {
	case !found:
		return Proposal{}, fmt.Errorf("there is no provider named %q in Zed's settings", settings.Connection)
	case settings.Model == "":
		return Proposal{}, errors.New("choose a model")
	}
	return r.env.PlanPolicy("The reviewer is now "+settings.Model+", through "+p.Title+".",
		setReviewer("connection", p.ID), setReviewer("model", settings.Model), setReviewer("pick_model", settings.PickModel),
		setReviewer("provider", ""), setReviewer("url", ""), setReviewer("key_env", ""),
		setReviewer("context_tokens", settings.ContextTokens), setReviewer("allow_unsafe", settings.AllowUnsafe))
}

// locate gives the server that a choice names. That of a connection is good for its address alone.
func (r *Reviewer) locate(choice ReviewerChoice) (reviewer.Server, error) {
	if choice.Connection == "" {
		return reviewer.Locate(choice.Provider, choice.URL)
	}
	p, found := r.provider(choice.Connection)
	if !found {
		return reviewer.Server{}, fmt.Errorf("the reviewer's connection %q is no provider in Zed's settings", choice.Connection)
	}
	return reviewer.Connected(p.ID, p.URL), nil
}

// reviewerWaiting says why the reviewer in use cannot be asked yet, or gives "".
func (e *Env) reviewerWaiting() string {
	settings := e.Settings.Current().Policy.Reviewer
	if err := e.Reviewer.Waiting(settings); err != nil && settings.Model != "" {
		return engine.Sentence(err.Error()) + " Until then you are asked instead."
	}
	return ""
}
