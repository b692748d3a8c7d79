package programs

import (
	"path"
	"strings"

	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// namesBranch tells a branch such as fix/next.js from a file that has been deleted. Either the repository has
// a branch of that name, or the name starts with a folder that is not there and is a usual prefix of branches.
func (c *call) namesBranch(w shell.Word) bool {
	if !w.Known() || !shell.ConsistsOf(w.Text, "_-./+@") || strings.Contains(w.Text, "..") || c.st.Dir == "" || c.Exists(c.path(w)) {
		return false
	}
	if prefix, _, nested := strings.Cut(w.Text, "/"); nested && !c.Exists(c.path(w.With(prefix))) && catalog.Words("branch-prefixes").Has(prefix) {
		return true
	}
	repo := c.Facts.Repo(c.st.Dir)
	if repo.Config == "" {
		return false
	}
	refs := []string{"refs/heads/" + w.Text, "refs/tags/" + w.Text, "refs/remotes/" + w.Text}
	for remote := range repo.Remotes {
		refs = append(refs, "refs/remotes/"+remote+"/"+w.Text)
	}
	gitDir := path.Dir(repo.Config)
	packed, _ := c.Facts.ReadFile(gitDir + "/packed-refs")
	for _, ref := range refs {
		if entry := c.Facts.Stat(gitDir + "/" + ref); entry.Exists && !entry.Dir && !entry.Unseen || strings.Contains(packed, " "+ref+"\n") {
			return true
		}
	}
	return false
}
