package screens

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/settingswatch"
)

// ProjectMode is the mode of one folder, and how it came about.
type ProjectMode struct {
	Root string `json:"root"`
	// Place is Root as it is shown.
	Place string `json:"place"`
	// Chosen is the user's choice for this very folder, if any.
	Chosen  string            `json:"chosen"`
	InForce engine.ModeChoice `json:"in_force"`
	// Otherwise is the mode that the folder would have without Chosen.
	Otherwise string `json:"otherwise"`
	// Trusted is true while the project file is the one that the user trusted.
	Trusted bool `json:"trusted"`
	// Request is set when the project file asks for a looser mode, and waits for trust.
	Request  *TrustRequest    `json:"request"`
	Missing  bool             `json:"missing"`
	Problems []engine.Problem `json:"problems"`
}

// TrustRequest is what trusting a project file would do.
type TrustRequest struct {
	Mode string `json:"mode"`
	// Digest names the exact file that this was read from.
	Digest  string       `json:"digest"`
	Changes []CellChange `json:"changes"`
	// Again is true if an earlier version of the file was trusted.
	Again bool `json:"again"`
}

// CellChange is a kind whose verdict differs between two modes.
type CellChange struct {
	Kind effect.Kind    `json:"kind"`
	From engine.Verdict `json:"from"`
	To   engine.Verdict `json:"to"`
}

// Projects lists the folders that the policy names, those in which an agent
// has worked and that still exist, and the further ones given.
func (m *Modes) Projects(ctx context.Context, further []string) ([]ProjectMode, error) {
	overview, err := m.env.History.Overview(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := m.env.Settings.Current()
	roots := slices.DeleteFunc(overview.Projects, func(root string) bool { return !isFolder(root) })
	roots = slices.Concat(roots, further, slices.Collect(maps.Keys(snapshot.Policy.Projects)))
	for i, root := range roots {
		roots[i] = m.folder(root)
	}
	slices.Sort(roots)
	var projects []ProjectMode
	for _, root := range slices.Compact(roots) {
		projects = append(projects, m.project(snapshot, root))
	}
	return projects, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// folder gives the one spelling of a folder, however the policy writes it.
func (m *Modes) folder(written string) string {
	if written == "~" || strings.HasPrefix(written, "~/") {
		written = m.env.Locations.Home + written[1:]
	}
	return filepath.Clean(written)
}

// entry finds a folder in the policy, under the key that the user wrote.
func (m *Modes) entry(snapshot *settingswatch.Snapshot, root string) (key string, choice engine.ProjectChoice) {
	for _, key := range slices.Sorted(maps.Keys(snapshot.Policy.Projects)) {
		if m.folder(key) == root {
			return key, snapshot.Policy.Projects[key]
		}
	}
	return root, choice
}

func (m *Modes) project(snapshot *settingswatch.Snapshot, root string) ProjectMode {
	files, problems := m.env.Gate.Projects.Read(root)
	key, choice := m.entry(snapshot, root)
	policy := engine.NewPolicy(snapshot.Sources).With(files)
	p := ProjectMode{
		Root: root, Place: m.env.Tilde(root), Chosen: choice.Mode, InForce: policy.ModeOf(root),
		Trusted: choice.Trusted != "" && choice.Trusted == files.Digest,
		Missing: !isFolder(root), Problems: m.env.shortened(problems),
	}
	p.Otherwise = p.InForce.Mode.Name
	if choice.Mode != "" {
		sources := snapshot.Sources
		sources.Config.Projects = maps.Clone(sources.Config.Projects)
		sources.Config.Projects[key] = engine.ProjectChoice{Trusted: choice.Trusted}
		p.Otherwise = engine.NewPolicy(sources).With(files).ModeOf(root).Mode.Name
	}
	if wanted, waits := findMode(policy.Modes(), p.InForce.Untrusted); waits {
		p.Request = &TrustRequest{Mode: wanted.Name, Digest: files.Digest, Again: choice.Trusted != ""}
		for _, kind := range effect.Kinds {
			if from, to := p.InForce.Mode.Cell(kind), wanted.Cell(kind); from != to {
				p.Request.Changes = append(p.Request.Changes, CellChange{kind, from, to})
			}
		}
	}
	return p
}

// ChooseFor sets a folder's mode. An empty name takes the choice back.
func (m *Modes) ChooseFor(root, name string) (Proposal, error) {
	if name == "" {
		return m.setEntry(root, "mode", "", filepath.Base(root)+" no longer has a mode of its own.")
	}
	if _, err := m.choosable(name); err != nil {
		return Proposal{}, err
	}
	return m.setEntry(root, "mode", name, filepath.Base(root)+" now uses "+modeTitle(name)+".")
}

// Trust lets a project file's looser mode apply, if it is still the file that the user was shown.
func (m *Modes) Trust(root, digest string) (Proposal, error) {
	if files, _ := m.env.Gate.Projects.Read(root); digest == "" || files.Digest != digest {
		m.env.Hint(TopicSettings)
		return Proposal{}, errors.New("the project file has just changed: close this, and look at it again")
	}
	return m.setEntry(root, "trusted", digest, "Trusted the project file of "+filepath.Base(root)+".")
}

// Distrust undoes [Modes.Trust].
func (m *Modes) Distrust(root string) (Proposal, error) {
	return m.setEntry(root, "trusted", "", "The project file of "+filepath.Base(root)+" is no longer trusted.")
}

// setEntry sets one field of a folder's entry. An empty value removes it, and the entry with its last field.
func (m *Modes) setEntry(root, field, value, summary string) (Proposal, error) {
	if !filepath.IsAbs(root) {
		return Proposal{}, fmt.Errorf("%q is not a full path", root)
	}
	key, choice := m.entry(m.env.Settings.Current(), m.folder(root))
	path := []string{"projects", key, field}
	if value != "" {
		return m.env.PlanPolicy(summary, settingswatch.Set(path, value))
	}
	if field == "mode" && choice.Trusted == "" || field == "trusted" && choice.Mode == "" {
		path = path[:2]
	}
	return m.env.PlanPolicy(summary, settingswatch.Remove(path))
}
