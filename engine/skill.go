package engine

import (
	"regexp"

	"chaperone/engine/effect"
)

// skillsFolder holds the skills of a project, and those of the user beneath the home folder.
const skillsFolder = ".agents/skills"

// skillName finds the name in the front matter of a SKILL.md.
var skillName = regexp.MustCompile(`(?m)^name:[ \t]*["']?([^"'\s]+)`)

// readSkill finds the SKILL.md whose path Zed's rules match. Where none is found,
// the skill may be built into Zed, and the rules see each place where it could be.
func (j *judge) readSkill(in input) (reading, error) {
	name, err := in.text("name", maxPathBytes)
	var homes, found, possible []string
	for _, root := range j.roots {
		homes = append(homes, root.given)
	}
	for _, home := range append(homes, j.policy.machine.Home) {
		dir := joinPath(home, skillsFolder)
		found, possible = append(found, j.findSkill(dir, name)...), append(possible, joinPath(dir, "./"+name+"/SKILL.md"))
	}
	if len(found) > 0 {
		possible = found
	}
	r := j.onFiles(effect.OpRead, "reads", possible...)
	r.parts[0].Does = "loads the skill " + name
	// Of several skills with one name, Zed takes one, and its rules may allow that.
	r.paths, r.maySkipRules = false, len(found) != 1
	return r, err
}

// findSkill goes by the name that a skill gives itself, which can differ from its folder's.
func (j *judge) findSkill(dir, name string) (files []string) {
	entries, _ := j.facts.List(dir)
	for _, entry := range entries {
		file := joinPath(dir, entry.Name+"/SKILL.md")
		text, ok := j.facts.ReadFile(file)
		if own := skillName.FindStringSubmatch(text); own != nil && own[1] == name || ok && own == nil && entry.Name == name {
			files = append(files, file)
		}
	}
	return files
}
