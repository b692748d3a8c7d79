package gate

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"chaperone/engine"
	"chaperone/settingswatch"
)

// maxWorkspaces bounds the compiled policies that are kept.
const maxWorkspaces = 128

// policies keeps what was compiled from the settings in force.
type policies struct {
	mu         sync.Mutex
	snapshot   *settingswatch.Snapshot
	user       *engine.Policy
	workspaces map[string]workspacePolicy
	// problems holds the faults in the files of each root that has any.
	problems map[string][]engine.Problem
}

type workspacePolicy struct {
	projects []engine.Project
	policy   *engine.Policy
}

// Policy returns the policy in force for a workspace: the user's, with what the
// roots' own files say now. With no roots it is the user's alone.
func (g *Gate) Policy(roots ...string) *engine.Policy {
	snapshot := g.Settings()
	projects := make([]engine.Project, 0, len(roots))
	for _, root := range roots {
		if filepath.IsAbs(root) {
			project, problems := g.Projects.Read(root)
			projects = append(projects, project)
			g.policies.report(root, problems)
		}
	}

	p := &g.policies
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.snapshot != snapshot {
		p.snapshot, p.user, p.workspaces = snapshot, engine.NewPolicy(snapshot.Sources), nil
	}
	if len(projects) == 0 {
		return p.user
	}
	key := strings.Join(roots, "\x00")
	known, ok := p.workspaces[key]
	if !ok || !reflect.DeepEqual(known.projects, projects) {
		if p.workspaces == nil || len(p.workspaces) >= maxWorkspaces {
			p.workspaces = map[string]workspacePolicy{}
		}
		known = workspacePolicy{projects, p.user.With(projects...)}
		p.workspaces[key] = known
	}
	return known.policy
}

func (p *policies) report(root string, problems []engine.Problem) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(problems) == 0 {
		delete(p.problems, root)
		return
	}
	if p.problems == nil || len(p.problems) >= maxWorkspaces {
		p.problems = map[string][]engine.Problem{}
	}
	p.problems[root] = problems
}

// ProjectProblems lists today's faults in the files of the workspaces that were asked about.
func (g *Gate) ProjectProblems() []engine.Problem {
	g.policies.mu.Lock()
	roots := slices.Sorted(maps.Keys(g.policies.problems))
	g.policies.mu.Unlock()
	var all []engine.Problem
	for _, root := range roots {
		_, problems := g.Projects.Read(root)
		g.policies.report(root, problems)
		all = append(all, problems...)
	}
	return all
}
