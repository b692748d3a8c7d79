package programs

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/recipe"
	"chaperone/engine/shell"
)

// kustomizeHook keeps a build a read as long as all that it takes in is on this computer.
// It prints the files of its generators, and so those count as read.
func kustomizeHook(c *call) {
	folder, named := c.shift()
	if !named {
		folder = shell.Literal(".")
	}
	c.subject = c.Show(folder)
	if !c.kustomization(c.path(folder), map[string]bool{}) {
		c.becomes(shell.Network|shell.Command, "builds {}, which may fetch resources or run plugins")
	}
}

// kustomization reports the files that a folder's kustomization takes in, and whether they are all local.
func (c *call) kustomization(dir string, seen map[string]bool) (local bool) {
	if seen[dir] {
		return true
	}
	if seen[dir] = true; dir == "" || !c.Enter() {
		return false
	}
	defer c.Leave()
	files := slices.DeleteFunc([]string{dir + "/kustomization.yaml", dir + "/kustomization.yml", dir + "/Kustomization"}, func(p string) bool { return !c.Exists(p) })
	if len(files) != 1 {
		return false
	}
	c.trust(files[0], "the kustomization")
	text, local := c.codeIn(files[0])
	names, plain := recipe.Kustomization(text)
	local = local && plain
	for _, name := range names {
		switch p := c.Absolute(name, dir); {
		case strings.Contains(name, ":") || strings.HasPrefix(name, "github.com") || !c.Exists(p):
			local = false
		case c.IsFolder(p):
			local = c.kustomization(p, seen) && local
		default:
			c.Touch(effect.Access{Op: effect.OpRead}, shell.Literal(path.Base(p)), path.Dir(p))
		}
	}
	return local
}
