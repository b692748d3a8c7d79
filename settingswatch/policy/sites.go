package policy

import (
	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
)

// checkSites reports the entries of documentation_sites that name no site.
func checkSites(r *jsonc.Report, sites *jsonc.Node) {
	for _, list := range []string{"add", "remove"} {
		for _, entry := range sites.Get(list).Children() {
			if _, ok := engine.SiteName(entry.Text()); !ok && entry.Kind() == jsonc.String {
				r.Warn(entry, `Write a name such as "docs.example.com" or "*.example.com".`, "%.60q is not the name of a site, so it is ignored.", entry.Text())
			}
		}
	}
}
