package engine

import (
	"path"
	"strings"

	"chaperone/engine/effect"
)

// ruleFolders is a list of project folders, one to a line, so that it can be part of a key.
type ruleFolders string

// ruleFolders lists the folders whose project files hold rules. One may lie above the
// workspace's roots, and its rules then name paths from there.
func (j *judge) ruleFolders() ruleFolders {
	var folders strings.Builder
	for _, project := range j.policy.projects {
		if len(project.Rules.Tools) > 0 {
			folders.WriteString(j.facts.Resolve(j.policy.clean(project.Root)) + "\n")
		}
	}
	return ruleFolders(folders.String())
}

// spellings returns a path as it would be written with each folder around it open in Zed.
func (f ruleFolders) spellings(p string) (texts []string) {
	for folder := range strings.SplitSeq(string(f), "\n") {
		if rel, inside := effect.Below(p, folder); inside {
			texts = append(texts, rel, path.Join(path.Base(folder), rel))
		}
	}
	return texts
}
