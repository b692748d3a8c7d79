package screens

import (
	"slices"

	"chaperone/engine"
)

// SiteList is the list of documentation sites, as it is in force.
type SiteList struct {
	// Added are the user's own, and Shipped those of Chaperone's that the user has kept.
	Added   []string `json:"added"`
	Shipped []string `json:"shipped"`
	Changed bool     `json:"changed"`
	// Unused are the modes in which these reads count as network use.
	Unused []engine.Mode `json:"unused"`
}

// Sites returns the documentation sites.
func (m *Modes) Sites() SiteList {
	config := m.env.Settings.Current().Policy.Config
	changes, original := config.DocumentationSites, engine.SiteChanges{}.Sites()
	list := SiteList{Changed: len(changes.Add)+len(changes.Remove) > 0}
	for _, site := range changes.Sites() {
		if slices.Contains(original, site) {
			list.Shipped = append(list.Shipped, site)
		} else {
			list.Added = append(list.Added, site)
		}
	}
	for _, mode := range m.Choices() {
		if config.ReadsFollowNetwork(mode) {
			list.Unused = append(list.Unused, mode)
		}
	}
	return list
}

// AddSite makes plain reads of a site lookups.
func (m *Modes) AddSite(site string) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().AddSite(site))
}

// RemoveSite undoes [Modes.AddSite], or takes one of Chaperone's own sites off the list.
func (m *Modes) RemoveSite(site string) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().RemoveSite(site))
}

// ResetSites gives the list as it is shipped.
func (m *Modes) ResetSites() (Proposal, error) {
	return m.env.proposePolicy(m.env.book().ResetSites())
}
