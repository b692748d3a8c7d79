package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

// repository gives "host/owner/name" for the URL of a git remote, or "" for a local path.
func repository(url string) string {
	host, ok := urlHost(url)
	_, rest, _ := strings.Cut(url, "://")
	_, name, _ := strings.Cut(rest, "/")
	if !ok {
		if host, name, ok = remotePath(url); !ok {
			return ""
		}
	}
	if host == "" {
		return ""
	}
	return strings.ToLower(host + "/" + strings.TrimSuffix(strings.Trim(name, "/"), ".git"))
}

// remotes gives the remotes of the repository that the call works in, if that is the project's.
func (c *call) remotes() map[string]string {
	if !c.inProject(c.st.dir) {
		return nil
	}
	return c.facts.Repo(c.st.dir).Remotes
}

// ownRepository reports whether "host/owner/name" is one of the project's remotes.
func (c *call) ownRepository(name string) bool {
	for _, url := range c.remotes() {
		if name != "" && strings.EqualFold(repository(url), name) {
			return true
		}
	}
	return false
}

// gitRemote reports the host behind a remote's name or URL, and whether the remote is the project's own.
func (c *call) gitRemote(w word) bool {
	url, named := c.facts.Repo(c.st.dir).Remotes[w.s]
	if !named {
		url = w.s
	}
	if host, _, _ := strings.Cut(repository(url), "/"); host != "" {
		c.reach(host)
	} else if strings.Contains(url, "/") {
		c.file(effect.OpWork, w.with(strings.TrimPrefix(url, "file://")))
	}
	if strings.Contains(url, "::") {
		c.unsure("The remote is reached through a helper program.")
	}
	return named && c.remotes() != nil || w.known() && c.ownRepository(repository(url))
}

// defaultRemote is the remote that git most likely takes when none is named.
func (c *call) defaultRemote() word {
	remotes := c.facts.Repo(c.st.dir).Remotes
	if _, ok := remotes["origin"]; ok || len(remotes) == 0 {
		return literal("origin")
	}
	return literal(slices.Min(slices.Collect(maps.Keys(remotes))))
}

// gitFetchHook judges fetch, pull and ls-remote: a lookup for the project's own remotes, and network use for any other.
func gitFetchHook(c *call) {
	remote, ok := c.shift()
	if !ok {
		remote = c.defaultRemote()
	}
	// These two print the address as it is stored, where fetch and pull leave the password out.
	if c.title == "git remote show" || c.title == "git ls-remote" && !ok {
		gitAddressesHook(c)
	}
	c.subject = c.show(remote)
	if !c.gitRemote(remote) {
		c.Is |= catalog.Network
	}
	for _, w := range c.take() {
		c.apply(catalog.Role{}, w)
		_, to, _ := strings.Cut(w.s, ":")
		switch {
		case w.doubt&wild != 0:
			c.unsure("The branch " + c.show(w) + " is known only when the command runs.")
		case to == "" || strings.HasPrefix(to, "refs/remotes/") || c.title == "git ls-remote":
		case strings.HasPrefix(w.s, "+") || c.has("-f", "-p"):
			c.Is |= catalog.Destroy
		default:
			c.Is |= catalog.Build
		}
	}
}

// gitPushHook says which branches a push changes, whatever its spelling.
func gitPushHook(c *call) {
	remote, ok := c.shift()
	if !ok {
		if remote, ok = c.flagValue("--repo"); !ok {
			remote = c.defaultRemote()
		}
	}
	c.gitRemote(remote)
	current := cmp.Or(c.facts.Repo(c.st.dir).Branch, "the current branch")
	specs := c.take()
	if len(specs) == 0 && !c.has("--all", "--mirror", "--tags") {
		specs = []word{literal("HEAD")}
	}
	forced, deletes := c.has("-f", "--force-with-lease", "--mirror"), c.has("-d", "--prune")
	var branches []word
	for _, w := range specs {
		spec, plus := strings.CutPrefix(w.shown(), "+")
		from, to, mapped := strings.Cut(spec, ":")
		if !mapped {
			to = from
		}
		if to = strings.TrimPrefix(strings.TrimPrefix(to, "refs/"), "heads/"); to == "HEAD" || to == "@" {
			to = current
		}
		forced, deletes = forced || plus, deletes || mapped && from == ""
		branches = append(branches, literal(to))
	}
	what := c.enumerate(branches)
	switch {
	case c.has("--all", "--mirror"):
		what = "every branch"
	case what == "":
		what = "every tag"
	}
	where := c.show(remote)
	for _, branch := range branches {
		c.alias("git push", []word{remote, branch})
		if forced {
			c.alias("git push --force", []word{remote, branch})
		} else if deletes {
			c.alias("git push --delete", []word{remote, branch})
		}
	}
	switch {
	case c.has("-n") && !c.puzzled:
		c.Does = "tries a push of " + what + " to " + where + " without sending it"
	case deletes:
		c.becomes(c.Is|catalog.Destroy, "deletes "+what+" on "+where)
	case forced:
		c.becomes(c.Is|catalog.Destroy, "force-pushes "+what+" to "+where)
	default:
		c.Does = "pushes " + what + " to " + where
	}
}

// ghHook keeps a read of GitHub or GitLab a lookup only if it names no other repository than the project's.
func ghHook(c *call) {
	c.disk.switched = c.disk.switched || c.bringsInCommits()
	host, _, _ := strings.Cut(repository(c.remotes()[c.defaultRemote().s]), "/")
	own := host != ""
	if !own {
		host = "github.com"
	}
	// gh takes a bare "owner/name" to be on github.com, whatever the remotes say.
	named := func(name string) {
		if strings.Count(name, "/") == 1 && c.name == "gh" {
			name = "github.com/" + name
		} else if strings.Count(name, "/") == 1 {
			name = "gitlab.com/" + name
		}
		own = own && c.ownRepository(cmp.Or(repository(name), name))
	}
	for _, w := range c.values("-R") {
		named(w.s)
	}
	for i, w := range c.operands {
		switch url := repository(w.s); {
		case w.doubt&wild != 0 && !strings.HasSuffix(c.title, " api"):
			own = false
		case strings.Contains(w.s, "://"):
			segments := strings.SplitN(url, "/", 4)
			host = segments[0]
			named(strings.Join(segments[:min(3, len(segments))], "/"))
			own = own && !strings.Contains(url, "..")
		case strings.Contains(w.s, "#") && strings.Contains(w.s, "/") && !strings.HasSuffix(c.title, " api"):
			named(w.s[:strings.IndexByte(w.s, '#')])
		case i == 0 && strings.HasSuffix(c.title, " repo view"):
			named(w.s)
		}
	}
	if search, ok := c.flagValue("-S"); ok && (strings.Contains(search.s, "repo:") || strings.Contains(search.s, "org:") || strings.Contains(search.s, "user:")) {
		own = false
	}
	if c.title == "gh api" {
		own = c.ghAPI() && own
	}
	if c.Is&(catalog.Lookup|catalog.Network) != 0 {
		if c.reach(host); !own {
			c.Is |= catalog.Network
		}
	}
	if query, ok := c.flagValue("-q"); ok && c.Is == catalog.Lookup && query.s == ".number" {
		c.stdout = printed(unknown(0))
	}
}

// ghAPI judges gh api, and reports whether it only reads from the project's repository.
func (c *call) ghAPI() bool {
	method := "GET"
	if c.has("-f", "-F", "--input") {
		method = "POST"
	}
	if given, ok := c.flagValue("-X"); ok {
		method = strings.ToUpper(given.shown())
	}
	for _, field := range c.values("-F") {
		if _, file, ok := strings.Cut(field.s, "=@"); ok {
			c.apply(catalog.Role{Name: "read"}, field.with(file))
			c.Is |= catalog.Network
		}
	}
	for _, header := range c.values("-H") {
		if name, _, _ := strings.Cut(strings.ToLower(header.s), ":"); name != "accept" && name != "x-github-api-version" {
			c.Is |= catalog.Network
		}
	}
	if method != "GET" {
		c.becomes(c.Is|catalog.Network, "sends a "+brief(method)+" request to GitHub: {}")
	}
	if method == "DELETE" {
		c.Is |= catalog.Destroy
	}
	if len(c.operands) != 1 || c.operands[0].doubt&(wild|token) != 0 || c.has("--input") {
		return false
	}
	endpoint, _, _ := strings.Cut(strings.TrimPrefix(c.operands[0].s, "/"), "?")
	segments := strings.SplitN(endpoint, "/", 4)
	if len(segments) < 3 || segments[0] != "repos" || strings.Contains(endpoint+"/", "../") || strings.Contains(strings.ToLower(endpoint), "%2e") || strings.Contains(endpoint, `\`) {
		return false
	}
	if len(segments) == 4 {
		if file, ok := strings.CutPrefix(segments[3], "contents/"); ok {
			c.file(effect.OpRead, c.operands[0].with(file))
		}
		if strings.HasPrefix(strings.ToLower(segments[3]), "secret-scanning") {
			c.unsure("The alerts of secret scanning hold the secrets that were found.")
		}
	}
	name := segments[1] + "/" + segments[2]
	return name == "{owner}/{repo}" || name == ":owner/:repo" || c.ownRepository("github.com/"+name)
}
