package gate

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"chaperone/engine"
)

// sightings holds what calls have shown of Zed that the user should know of.
type sightings struct {
	mu     sync.Mutex
	editor engine.Editor
	// remarks are keyed by their subject.
	remarks map[string]engine.Problem
}

// remark sets or, with the zero Problem, clears what is said of a subject.
func (s *sightings) remark(subject string, problem engine.Problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if problem.Message == "" {
		delete(s.remarks, subject)
		return
	}
	if s.remarks == nil || len(s.remarks) >= maxWorkspaces {
		s.remarks = map[string]engine.Problem{}
	}
	s.remarks[subject] = problem
}

func (s *sightings) problems() (all []engine.Problem) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, subject := range slices.Sorted(maps.Keys(s.remarks)) {
		all = append(all, s.remarks[subject])
	}
	return all
}

// complete adds to a request what the gate knows of Zed, and the way in does not.
func (g *Gate) complete(req Request) Request {
	if g.Models != nil && req.Native() && engine.StartsAgent(req.Tool) {
		req.Editor.Models = g.Models()
	}
	if req.zedIsBehind = g.ZedIsBehind != nil && req.Native() && g.ZedIsBehind(); req.zedIsBehind {
		// It may have missed a connection, or kept a sandbox that the user has closed.
		req.Editor.Models.Providers, req.Editor.Models.Agents = nil, nil
		req.Editor.MayHave = engine.WideOpen()
	}
	if req.Editor.Sandboxed && !req.SandboxWorks && req.Editor.SandboxFault == "" && g.CheckSandbox != nil {
		req.Editor.SandboxFault = g.CheckSandbox()
	}
	return req
}

// observe remembers the Zed that has sent a call, and what the user should know of it.
func (g *Gate) observe(c *call) {
	var remote, problem engine.Problem
	roots := strings.Join(c.Workspace, ", ")
	if c.basis.Remote {
		remote = engine.Problem{
			Message: "The project " + roots + " is not on this computer, so Chaperone cannot see its files.",
			Fix:     "Commands that read, change or run them need your approval, in every mode. Work in a local copy to be asked less.",
		}
	}
	g.seen.remark(roots, remote)
	editor := c.Editor
	if editor.SandboxFault != "" {
		problem = engine.Problem{Message: "Zed cannot start its sandbox, so it asks about every command, whatever Chaperone allows.", Fix: editor.SandboxFault}
	}
	g.seen.remark("sandbox", problem)
	g.seen.mu.Lock()
	defer g.seen.mu.Unlock()
	if g.seen.editor.Version != editor.Version || g.seen.editor.Sandboxed != editor.Sandboxed {
		slog.Debug("Zed was seen", "major", editor.Version.Major, "minor", editor.Version.Minor, "sandboxed", editor.Sandboxed)
	}
	g.seen.editor = engine.Editor{Version: editor.Version, Sandboxed: editor.Sandboxed, IgnoresModel: editor.IgnoresModel}
}

// Editor describes the Zed that was last seen, for trying a call as it would be judged there.
func (g *Gate) Editor() engine.Editor {
	g.seen.mu.Lock()
	defer g.seen.mu.Unlock()
	editor := g.seen.editor
	editor.Container = g.trialContainer()
	return editor
}
