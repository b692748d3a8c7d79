package engine

import "chaperone/engine/effect"

// ArtifactStores gives the folders that are artifact stores in a workspace, with their symlinks followed.
func (p *Policy) ArtifactStores(workspace []string, facts effect.Facts) (folders []string) {
	j := &judge{action: Action{Workspace: workspace}, policy: p, facts: facts}
	if len(p.stores) == 0 || j.openWorkspace() != nil {
		return nil
	}
	for _, store := range p.stores {
		for _, folder := range j.storeFolders(store) {
			folders = append(folders, facts.Resolve(folder))
		}
	}
	return folders
}
