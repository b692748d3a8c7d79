package engine

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// ModeSource says where a mode was chosen.
type ModeSource string

// The sources of a mode, from the first consulted to the last.
const (
	FromFolder      ModeSource = "folder"       // the user's choice for this folder
	FromProjectFile ModeSource = "project-file" // the project's .chaperone.json
	FromUser        ModeSource = "user"         // the policy's mode
	FromZed         ModeSource = "zed"          // Zed already allows any command
	FromNothing     ModeSource = "none"         // nobody chose
)

// ModeChoice is the mode of one root, and how it came about.
type ModeChoice struct {
	Mode   Mode       `json:"mode"`
	Source ModeSource `json:"source"`
	// Untrusted names the looser mode that the project file asks for, which
	// waits until the user trusts that exact file.
	Untrusted string `json:"untrusted,omitempty"`
}

// Modes returns every mode with the user's changes, the built-in ones first.
func (p *Policy) Modes() []Mode { return p.modes }

// named returns the mode that a name stands for: default for an unknown name,
// and for bypass while it is locked.
func (p *Policy) named(name string) Mode {
	i := slices.IndexFunc(p.modes, func(m Mode) bool { return m.Name == name })
	if i < 0 || name == ModeBypass && !p.sources.Config.BypassEnabled {
		return p.named(ModeDefault)
	}
	return p.modes[i]
}

// UserMode returns the mode that holds where no project says otherwise.
func (p *Policy) UserMode() ModeChoice {
	if name := p.sources.Config.Mode; name != "" {
		return ModeChoice{Mode: p.named(name), Source: FromUser}
	}
	zed := p.sources.Zed
	if terminal := zed.Tools[toolTerminal].Default; terminal == zedrules.Allow || terminal == "" && zed.Default == zedrules.Allow {
		return ModeChoice{Mode: p.named(ModeAutonomous), Source: FromZed}
	}
	return ModeChoice{Mode: p.named(ModeDefault), Source: FromNothing}
}

// ModeOf returns the mode of one workspace root. Its project file counts only
// if it was given to [Policy.With].
func (p *Policy) ModeOf(root string) ModeChoice { return p.modeOf(p.clean(root), nil) }

// modeOf also knows a folder by its other names, if it has facts to follow symlinks with.
func (p *Policy) modeOf(root string, facts effect.Facts) ModeChoice {
	choice := p.UserMode()
	trusted := ""
	for _, folder := range p.folders {
		dir, here := folder.dir, root
		if facts != nil && dir != here {
			dir, here = facts.Resolve(dir), facts.Resolve(here)
		}
		if p.machine.OS == "windows" {
			dir, here = strings.ToLower(dir), strings.ToLower(here)
		}
		switch {
		case dir == here && folder.Mode != "":
			return ModeChoice{Mode: p.named(folder.Mode), Source: FromFolder}
		case dir == here:
			trusted = folder.Trusted
		case folder.Mode != "" && effect.Within(here, dir) && !p.named(folder.Mode).LooserThan(choice.Mode):
			// Opening a sub-folder is no way out of a strict choice, nor into a loose one.
			choice = ModeChoice{Mode: p.named(folder.Mode), Source: FromFolder}
		}
	}
	for _, project := range p.projects {
		if p.clean(project.Root) != root || project.Mode == "" || project.Mode == ModeBypass {
			continue
		}
		wanted := p.named(project.Mode)
		if trusted != "" && trusted == project.Digest {
			return ModeChoice{Mode: wanted, Source: FromProjectFile}
		}
		if !wanted.LooserThan(choice.Mode) {
			// Nor may the file make an unattended job start to ask.
			wanted.silent = wanted.silent || choice.Mode.silent
			return ModeChoice{Mode: wanted, Source: FromProjectFile}
		}
		choice.Untrusted = wanted.Name
	}
	return choice
}

// ModeFor returns the mode in force for a workspace: with several roots, the
// strictest cell of each kind. Facts may be nil.
func (p *Policy) ModeFor(workspace []string, facts effect.Facts) Mode {
	if p.forced != "" {
		return p.named(p.forced)
	}
	if len(workspace) == 0 {
		return p.UserMode().Mode
	}
	mode := p.modeOf(p.clean(workspace[0]), facts).Mode
	for _, root := range workspace[1:] {
		mode = strictest(mode, p.modeOf(p.clean(root), facts).Mode)
	}
	return mode
}

// MayReview reports whether the user's mode, or one that they chose for a folder, has a reviewer.
func (p *Policy) MayReview() bool {
	return p.UserMode().Mode.Reviews() || slices.ContainsFunc(p.folders, func(f folderChoice) bool { return p.named(f.Mode).Reviews() })
}
