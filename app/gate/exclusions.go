package gate

import (
	"io/fs"
	"path"
	"slices"

	"chaperone/app/history"
	"chaperone/app/undo"
	"chaperone/engine/effect"
)

// Exclusions says what of a project stays out of its restore points.
func (g *Gate) Exclusions(root string) undo.Exclusions {
	roots, snapshot := []string{root}, g.Settings()
	listed := slices.Concat(snapshot.Sources.Config.Secrets, snapshot.Sources.PrivateFiles, []string{"but not"}, snapshot.Sources.Config.NotSecrets)
	projects, _ := g.Projects.For(snapshot, root)
	for _, project := range projects {
		listed = append(listed, project.Secrets...)
	}
	policy, disk := g.Policy(root), g.disk.For(nil)
	return undo.Exclusions{
		Secret:      func(file string) bool { return policy.IsSecret(file, roots, g.disk.For(nil)) },
		HoldsSecret: g.SecretValues(roots).In,
		Git:         g.disk.Committed(),
		Output:      func(p string, mode fs.FileMode) bool { return isOutput(disk, p, mode) },
		Optional:    policy.ArtifactStores(roots, disk),
		Revision:    history.Digest(listed...),
	}
}

// isOutput counts a name that people use too only where a tool has marked the
// folder as its own, or where git ignores it and it holds no results or data.
func isOutput(disk effect.Facts, p string, mode fs.FileMode) bool {
	output := effect.OutputOf(path.Base(p))
	switch {
	case output == effect.SureOutput:
		return true
	case mode.IsDir() && effect.IsPackageFolder(path.Base(p)):
		// A Python environment may have any name, and its packages lie two or three folders down.
		above := path.Dir(path.Dir(p))
		return disk.Stat(above+"/pyvenv.cfg").Exists || disk.Stat(path.Dir(above)+"/pyvenv.cfg").Exists || disk.Ignored(p)
	case mode.IsDir():
		marked := func(name string) bool { return disk.Stat(p + "/" + name).Exists }
		return output == effect.MaybeOutput && (marked("pyvenv.cfg") || marked("CACHEDIR.TAG") || disk.Ignored(p) && disk.Recoverable(p))
	}
	// Of an ignored file, that says that a build made it.
	return (output == effect.OutputIfBuilt || mode&0o111 != 0) && disk.Ignored(p) && disk.Recoverable(p)
}
