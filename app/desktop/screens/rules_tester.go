package screens

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"chaperone/app/gate"
	"chaperone/app/setup/rulebook"
	"chaperone/engine"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/reviewer"
	"chaperone/settingswatch"
)

// Trial is a call as it is typed into the tester. It is only ever judged, never run.
type Trial struct {
	Tool string `json:"tool"`
	// Text is the command, path, address or query, or an MCP tool's arguments.
	Text        string `json:"text"`
	Destination string `json:"destination"`
	// Request is what the user would have asked the agent for.
	Request string `json:"request"`
	// External judges the call as one from an external agent.
	External bool `json:"external"`
}

// TrialResult is the answer to a trial, with the draft's rules.
type TrialResult struct {
	Decision engine.Decision `json:"decision"`
	// Rule is the rule that gave the verdict, if one did.
	Rule *rulekit.Words `json:"rule"`
	// Saved is the verdict without the draft.
	Saved engine.Verdict   `json:"saved"`
	Modes []ModeVerdict    `json:"modes"`
	Zed   rulekit.ZedAlone `json:"zed"`
	// Allow holds the edits that would allow exactly this call, if the gate allows it with them.
	Allow []rulekit.Edit `json:"allow"`
}

// ModeVerdict is a trial's answer in one mode.
type ModeVerdict struct {
	Mode    string         `json:"mode"`
	Verdict engine.Verdict `json:"verdict"`
	Reason  string         `json:"reason"`
}

// tester is a gate whose settings can be swapped. Keeping it keeps what it has
// learned about the disk from one keystroke to the next.
type tester struct {
	mu       sync.Mutex
	gate     *gate.Gate
	snapshot *settingswatch.Snapshot
}

// withDraft returns the settings as they would be once the draft is saved.
func withDraft(saved *settingswatch.Snapshot, draft Draft) *settingswatch.Snapshot {
	edited := *saved
	edited.Sources = rulebook.Sources(saved, draft.Edits...)
	if len(draft.Edits) > 0 {
		// The reviewer's verdicts are cached by revision.
		hash := fnv.New64a()
		_ = json.NewEncoder(hash).Encode(draft.Edits) // plain data, written to memory
		edited.Revision ^= hash.Sum64()
	}
	return &edited
}

// emptyProject is the made-up root of a call that is tried in no project.
func (r *Rules) emptyProject() string { return filepath.Join(r.env.Locations.Home, "my-project") }

func (r *Rules) request(draft Draft, trial Trial) (gate.Request, error) {
	call, ok := rulekit.CallOf(trial.Tool, trial.Text, trial.Destination)
	if !ok {
		return gate.Request{}, errors.New(`the arguments are not JSON yet, such as {"title": "Hello"}`)
	}
	root := cmp.Or(draft.Project, r.emptyProject())
	req := gate.Request{Action: engine.Action{Call: call, Workspace: []string{root}, Sample: draft.Project == ""}}
	if trial.External {
		req.Agent = "external"
	} else {
		req.Shell, req.Editor = r.env.Settings.Current().Zed.Shell, r.env.Gate.Editor()
	}
	if strings.TrimSpace(trial.Request) != "" {
		req.User = []string{trial.Request}
	}
	return req, nil
}

// Test judges a trial by the rules alone.
func (r *Rules) Test(ctx context.Context, draft Draft, trial Trial) (TrialResult, error) {
	req, err := r.request(draft, trial)
	if err != nil {
		return TrialResult{}, err
	}
	t := &r.tester
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.gate == nil {
		t.gate = gate.New(gate.Options{
			Reviewer: r.env.Reviewer, Models: r.env.Gate.Models, Container: r.env.Gate.Container,
			Settings: func() *settingswatch.Snapshot { return t.snapshot },
		})
	}
	saved := r.env.Settings.Current()
	t.snapshot = saved
	result := TrialResult{Saved: t.gate.Try(ctx, req, false).Verdict}

	drafted := withDraft(saved, draft)
	t.snapshot = drafted
	result.Decision = t.gate.Try(ctx, req, false)
	for _, part := range result.Decision.Parts {
		if part.Rule != nil && part.Reason == result.Decision.Reason {
			result.Rule = new(rulekit.InWords(part.Rule.Tool, zedrules.Rule{Pattern: part.Rule.Pattern}))
		}
	}
	result.Zed = rulekit.InZedAlone(zedrules.Compile(t.snapshot.Sources.Zed), trial.Tool, trial.Text, result.Decision)
	if tool, rules, ok := rulekit.Narrow(req.Action, result.Decision); ok {
		for _, rule := range rules {
			result.Allow = append(result.Allow, rulekit.Add(rulebook.HomeOf(tool), tool, zedrules.AlwaysAllow, rule))
		}
		t.snapshot = withDraft(saved, Draft{Edits: slices.Concat(draft.Edits, result.Allow)})
		if t.gate.Try(ctx, req, false).Verdict != engine.Allow {
			result.Allow = nil
		}
	}

	unlocked := *drafted
	unlocked.Sources.Config.BypassEnabled = true
	t.snapshot = &unlocked
	for _, mode := range t.gate.Policy().Modes() {
		req.Mode = mode.Name
		d := t.gate.Try(ctx, req, false)
		result.Modes = append(result.Modes, ModeVerdict{mode.Name, d.Verdict, d.Reason})
	}
	return result, ctx.Err()
}

// TrialReview is the real reviewer's answer to a trial.
type TrialReview struct {
	// Model is empty if no reviewer is set up. Sent is then what one would be sent.
	Model string          `json:"model"`
	Sent  reviewer.Prompt `json:"sent"`
	// Answer is nil, and Failure says why, if the reviewer gave none.
	Answer       *reviewer.Opinion `json:"answer"`
	Failure      string            `json:"failure"`
	Milliseconds int64             `json:"milliseconds"`
}

// Review asks the reviewer about a trial that the rules leave to it in the given mode.
func (r *Rules) Review(ctx context.Context, draft Draft, trial Trial, mode string) (TrialReview, error) {
	req, err := r.request(draft, trial)
	if err != nil {
		return TrialReview{}, err
	}
	req.Mode = mode
	snapshot := withDraft(r.env.Settings.Current(), draft)
	asked := gate.New(gate.Options{Reviewer: r.env.Reviewer, Models: r.env.Gate.Models, Settings: func() *settingswatch.Snapshot { return snapshot }}).Case(ctx, req)
	if asked.Decision.Verdict != engine.Review {
		return TrialReview{}, errors.New("the rules settle this call, so no reviewer would be asked")
	}
	settings := snapshot.Policy.Reviewer
	review := TrialReview{Model: settings.Model}
	if review.Sent, err = r.env.Reviewer.Prompt(settings, asked); err != nil {
		return TrialReview{}, err
	}
	start := time.Now()
	if answer, err := r.env.Reviewer.Review(ctx, settings, asked); err != nil {
		review.Failure = engine.Sentence(err.Error())
	} else {
		review.Answer = &answer
	}
	review.Milliseconds = time.Since(start).Milliseconds()
	return review, nil
}
