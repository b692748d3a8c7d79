package engine

import (
	"net/url"
	"slices"
	"strings"
)

// shippedSites are the documentation sites that Chaperone knows. None lets a stranger see its logs or set its
// redirects, which is why readthedocs.io and github.io are not among them.
var shippedSites = strings.Fields(`
	developer.mozilla.org nodejs.org www.typescriptlang.org react.dev nextjs.org vuejs.org angular.dev svelte.dev vite.dev vitest.dev
	jestjs.io playwright.dev eslint.org biomejs.dev tailwindcss.com docs.npmjs.com pnpm.io yarnpkg.com bun.sh bun.com docs.deno.com
	turborepo.com turborepo.dev nx.dev expressjs.com docs.nestjs.com
	docs.python.org peps.python.org packaging.python.org pip.pypa.io docs.astral.sh docs.pytest.org docs.djangoproject.com
	flask.palletsprojects.com fastapi.tiangolo.com docs.pydantic.dev docs.sqlalchemy.org numpy.org pandas.pydata.org docs.scipy.org
	scikit-learn.org matplotlib.org docs.pytorch.org
	doc.rust-lang.org docs.rs go.dev pkg.go.dev
	docs.oracle.com kotlinlang.org docs.spring.io docs.gradle.org maven.apache.org developer.android.com developer.apple.com
	learn.microsoft.com en.cppreference.com cmake.org
	docs.ruby-lang.org guides.rubyonrails.org api.rubyonrails.org www.php.net laravel.com symfony.com
	www.postgresql.org sqlite.org www.sqlite.org dev.mysql.com
	git-scm.com docs.github.com docs.gitlab.com docs.docker.com kubernetes.io docs.aws.amazon.com developer.hashicorp.com
	man7.org www.rfc-editor.org
`)

// SiteChanges is what the user has changed in the list of documentation sites.
// An entry is a host, or "*.host" for all that lie beneath one.
type SiteChanges struct {
	Add    []string `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

// SiteName gives the entry for a site as people write it, which may be the address of one of its pages.
// It reports false for what names no site on the internet.
func SiteName(text string) (string, bool) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.User != nil || u.Port() != "" {
		return "", false
	}
	name, ok := SandboxHost(u.Hostname())
	return name, ok && strings.Contains(strings.TrimPrefix(name, "*."), ".")
}

func siteNames(entries []string) (names []string) {
	for _, entry := range entries {
		if name, ok := SiteName(entry); ok {
			names = append(names, name)
		}
	}
	return names
}

// Sites gives the list as it is in force, sorted.
func (c SiteChanges) Sites() []string {
	removed := siteNames(c.Remove)
	sites := slices.DeleteFunc(slices.Concat(shippedSites, siteNames(c.Add)), func(site string) bool { return listsSite(removed, site) })
	slices.Sort(sites)
	return slices.Compact(sites)
}

func (c SiteChanges) covers(host string) bool {
	return (slices.Contains(shippedSites, host) || listsSite(siteNames(c.Add), host)) && !listsSite(siteNames(c.Remove), host)
}

func listsSite(entries []string, host string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool { return HostCovers(entry, host) })
}
