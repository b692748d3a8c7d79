package screens

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"chaperone/app/setup/rulebook"
	"chaperone/app/setup/workcopy"
	"chaperone/settingswatch"
)

// WorkCopy is a copy with its path for display.
type WorkCopy struct {
	workcopy.Copy
	Shown string `json:"shown"`
}

// Copies lists the worktrees of the projects that were copied here, that agents
// worked in lately, or that are protected.
func (p *Places) Copies(ctx context.Context) ([]WorkCopy, error) {
	var (
		copies []WorkCopy
		seen   = map[string]bool{}
	)
	for _, folder := range slices.Concat(p.copied().Originals, p.env.recentProjects(ctx), p.env.Settings.Current().Policy.Checkouts) {
		if folder = p.expand(folder); !filepath.IsAbs(folder) {
			continue
		}
		original, err := workcopy.Original(ctx, folder)
		if err != nil || seen[original] {
			continue // not every project is a repository
		}
		seen[original] = true
		found, err := workcopy.List(ctx, original)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			copies = append(copies, WorkCopy{c, p.env.Tilde(c.Path)})
		}
	}
	return copies, nil
}

// copiedProjects is the file that remembers whose copies to list before an agent has worked in them.
type copiedProjects struct {
	Version   int      `json:"version"`
	Originals []string `json:"originals"`
}

func (p *Places) copiedFile() string { return filepath.Join(p.env.Locations.DataDir, "copies.json") }

// copied is empty if the file cannot be read. Git has the copies themselves.
func (p *Places) copied() (list copiedProjects) {
	content, _ := os.ReadFile(p.copiedFile())
	_ = json.Unmarshal(content, &list)
	return list
}

func (p *Places) noteCopied(original string) {
	kept := slices.DeleteFunc(p.copied().Originals, func(other string) bool { return other == original || !rulebook.IsFolder(other) })
	content, _ := json.Marshal(copiedProjects{Version: 1, Originals: append([]string{original}, kept...)})
	_ = settingswatch.WritePrivate(p.copiedFile(), content)
}

// PlanCopy says where a copy of the project would go, and what it would lack.
func (p *Places) PlanCopy(ctx context.Context, folder, branch string) (workcopy.Plan, error) {
	plan, err := p.planCopy(ctx, folder, branch)
	plan.Path = p.env.Tilde(plan.Path)
	return plan, err
}

func (p *Places) planCopy(ctx context.Context, typed, branch string) (workcopy.Plan, error) {
	folder := p.expand(typed)
	if !filepath.IsAbs(folder) {
		return workcopy.Plan{}, errors.New("give the project's full path, such as ~/projects/shop")
	}
	if !rulebook.IsFolder(folder) {
		return workcopy.Plan{}, fmt.Errorf("there is no folder %s", p.env.Tilde(folder))
	}
	return workcopy.Prepare(ctx, folder, branch)
}

// MadeCopy is a new copy, with what it lacks.
type MadeCopy struct {
	Copy WorkCopy      `json:"copy"`
	Plan workcopy.Plan `json:"plan"`
	// NotOpened says why Zed did not open it.
	NotOpened string `json:"not_opened,omitempty"`
}

// MakeCopy makes a worktree of the project on a new branch, and opens it in Zed.
func (p *Places) MakeCopy(ctx context.Context, folder, branch string) (MadeCopy, error) {
	plan, err := p.planCopy(ctx, folder, branch)
	if err != nil {
		return MadeCopy{}, err
	}
	made, err := plan.Make(ctx)
	if err != nil {
		return MadeCopy{}, err
	}
	p.noteCopied(made.Original)
	result := MadeCopy{Copy: WorkCopy{made, p.env.Tilde(made.Path)}, Plan: plan}
	if err := p.OpenInZed(made.Path); err != nil {
		result.NotOpened = err.Error()
	}
	return result, nil
}

// OpenInZed opens a folder in a new window of Zed.
func (p *Places) OpenInZed(folder string) error {
	if !filepath.IsAbs(folder) || !rulebook.IsFolder(folder) {
		return fmt.Errorf("there is no folder %s", p.env.Tilde(folder))
	}
	return workcopy.OpenInZed(p.env.Locations.Home, folder)
}
