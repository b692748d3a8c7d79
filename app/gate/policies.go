package gate

import (
	"maps"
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
	// problems holds the faults in the files of each workspace that has any.
	problems map[string][]engine.Problem
}

type workspacePolicy struct {
	projects []engine.Project
	policy   *engine.Policy
}

// Policy returns the policy in force for a workspace: the user's, with what the
// roots' own files say now. With no roots it is the user's alone.
func (g *Gate) Policy(roots ...string) *engine.Policy { return g.policy(roots, false) }

// policy trusts no project's file for a remote workspace: one at the same path on this computer may only tighten.
func (g *Gate) policy(roots []string, remote bool) *engine.Policy {
	snapshot := g.Settings()
	projects, problems := g.Projects.For(snapshot, roots...)
	key := strings.Join(roots, "\x00")
	g.policies.report(key, problems)
	for i := range projects {
		if remote {
			projects[i].Digest = "remote"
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

func (p *policies) report(workspace string, problems []engine.Problem) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(problems) == 0 {
		delete(p.problems, workspace)
		return
	}
	if p.problems == nil || len(p.problems) >= maxWorkspaces {
		p.problems = map[string][]engine.Problem{}
	}
	p.problems[workspace] = problems
}

// faulty lists the workspaces whose files had a fault when they were last read.
func (p *policies) faulty() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.problems))
}

// FaultyProjects reads anew the workspaces that were asked about and had a fault in their files.
func (g *Gate) FaultyProjects() (all []engine.Project) {
	for _, workspace := range g.policies.faulty() {
		projects, _ := g.Projects.For(g.Settings(), strings.Split(workspace, "\x00")...)
		all = append(all, projects...)
	}
	return all
}

// ProjectProblems lists today's faults in the workspaces that were asked about: in their files, and in how Zed runs them.
func (g *Gate) ProjectProblems() []engine.Problem {
	all := g.seen.problems()
	for _, workspace := range g.policies.faulty() {
		_, problems := g.Projects.For(g.Settings(), strings.Split(workspace, "\x00")...)
		g.policies.report(workspace, problems)
		// Two workspaces can share a file.
		all = append(all, slices.DeleteFunc(slices.Clone(problems), func(p engine.Problem) bool {
			return slices.ContainsFunc(all, func(known engine.Problem) bool { return known.Error() == p.Error() })
		})...)
	}
	return all
}
