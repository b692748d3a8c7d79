package engine

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"chaperone/engine/effect"
)

var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)

func (j *judge) readFetch(in input) (reading, error) {
	address, err := in.text("url", MaxCommandBytes)
	part := effect.Part{Kinds: []effect.Kind{effect.Network}, Does: "fetches " + address}
	var asked Sandbox
	full := strings.TrimSpace(address)
	if !hasScheme.MatchString(full) {
		full = "https://" + full // as Zed does
	}
	if u, invalid := url.Parse(full); invalid == nil {
		// Deny and confirm rules also see the address as the server will.
		part.Aliases = []string{full, u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Hostname()), ".") + path.Clean("/"+u.Path)}
		switch {
		case u.Scheme == "file":
			part.Files = j.accesses(effect.OpRead, u.Path)
		case j.isOwnRepository(u) || j.isLookup(full):
			part.Kinds = []effect.Kind{effect.Lookup}
			fallthrough
		default:
			part.Hosts = []string{u.Hostname()}
		}
		// Zed's sandbox prompts for the host too, and fails without a prompt on one that it rejects.
		if host, valid := SandboxHost(u.Hostname()); valid && j.confined() {
			asked.Hosts = []string{host}
		}
	}
	r := single(part, address)
	r.widens = j.uncovered(asked)
	return r, err
}

// isOwnRepository reports whether a URL is a page of one of the workspace's git remotes.
func (j *judge) isOwnRepository(u *url.URL) bool {
	if u.Scheme != "https" || u.User != nil || u.Port() != "" || strings.Contains(u.Path, "..") || strings.ContainsAny(u.Path, "\\%\t") {
		return false
	}
	page := strings.ToLower(u.Hostname() + u.Path)
	if strings.Contains(page, "/secret-scanning") {
		return false // its alerts hold the secrets that were found
	}
	for _, root := range j.roots {
		for _, remote := range j.repo(root.real).Remotes {
			host, name, ok := splitRemote(remote)
			if !ok {
				continue
			}
			homes := []string{host + "/" + name}
			if host == "github.com" {
				homes = append(homes, "api.github.com/repos/"+name, "raw.githubusercontent.com/"+name)
			}
			for _, home := range homes {
				if effect.Within(page, home) {
					return true
				}
			}
		}
	}
	return false
}

// splitRemote reads "https://host/owner/repo.git" and "git@host:owner/repo.git".
func splitRemote(remote string) (host, name string, ok bool) {
	if !strings.Contains(remote, "://") {
		remote = "ssh://" + strings.Replace(remote, ":", "/", 1)
	}
	u, err := url.Parse(strings.ToLower(remote))
	if err != nil {
		return "", "", false
	}
	name = strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
	return u.Hostname(), name, strings.Trim(u.Hostname(), ".") != "" && name != ""
}
