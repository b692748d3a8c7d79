package screens

import (
	"context"
	"path/filepath"
	"slices"

	"chaperone/app/gate/facts"
	"chaperone/app/setup/rulebook"
	"chaperone/engine"
	"chaperone/engine/rulekit"
)

// Lint checks the rules as they are with the draft.
func (r *Rules) Lint(ctx context.Context, draft Draft) []rulekit.Finding {
	return rulekit.Lint(r.setting(ctx, draft))
}

// setting is what the draft is linted in. Without a history it knows fewer projects.
func (r *Rules) setting(ctx context.Context, draft Draft) rulekit.Setting {
	s := rulekit.Setting{
		Layers: r.layers(r.env.Settings.Current(), draft.Project).Apply(draft.Edits...),
		Mode:   r.mode(draft), Workspaces: r.workspaces(ctx, draft.Project), Disk: facts.New().For(nil),
	}
	if draft.Mode != "" {
		s.Workspaces = append(s.Workspaces, rulekit.Workspace{Name: "other projects", Root: r.emptyProject(), Policy: r.env.Gate.Policy()})
	}
	overview, _ := r.env.History.Overview(ctx)
	for _, root := range append(overview.Projects, draft.Project) {
		s.Projects = append(s.Projects, filepath.Base(root))
	}
	return s
}

func (r *Rules) mode(draft Draft) engine.Mode {
	return r.env.Gate.Policy().InMode(draft.Mode).ModeFor(nil, nil)
}

// workspaces lists the given project, the recent ones, and those that have a mode of their own.
func (r *Rules) workspaces(ctx context.Context, project string) (all []rulekit.Workspace) {
	snapshot, policy := r.env.Settings.Current(), r.env.Gate.Policy()
	roots := append(r.env.recentProjects(ctx), project)
	for root, choice := range snapshot.Policy.Projects {
		if choice.Mode != "" && !engine.IsFolderPattern(root) {
			roots = append(roots, rulebook.Expand(r.env.Locations.Home, root))
		}
	}
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		if root != "" {
			files, _ := r.env.Gate.Projects.For(snapshot, root)
			all = append(all, rulekit.Workspace{Name: filepath.Base(root), Root: root, Policy: policy.With(files...)})
		}
	}
	return all
}

// ModeInUse is a mode, with the projects in which it is in force.
type ModeInUse struct {
	Name     string   `json:"name"`
	Projects []string `json:"projects"`
}

// Modes lists those that the rules can be checked in: the user's first, and then those of their projects and the given one.
func (r *Rules) Modes(ctx context.Context, project string) []ModeInUse {
	modes, disk := []ModeInUse{{Name: r.mode(Draft{}).Name}}, facts.New().For(nil)
	for _, w := range r.workspaces(ctx, project) {
		name := w.Policy.ModeFor([]string{w.Root}, disk).Name
		i := slices.IndexFunc(modes, func(m ModeInUse) bool { return m.Name == name })
		if i < 0 {
			i, modes = len(modes), append(modes, ModeInUse{Name: name})
		}
		modes[i].Projects = append(modes[i].Projects, w.Root)
	}
	return modes
}
