package contain

import (
	"encoding/xml"
	"regexp"
	"strings"

	"chaperone/engine/mask"
)

// Some hidden files hold a tool's settings beside its credentials, and the tool fails or goes to the
// wrong registry without them. A contained command gets a copy of just what is known to be harmless.

// harmlessLines has, by a file's name, the keys whose lines are kept.
var harmlessLines = map[string]string{
	".npmrc": `(?:@[\w.-]+:)?registry|(?:https?-|no)?proxy|cafile|strict-ssl|ignore-scripts|min(?:imum)?-release-age|prefix|cache|store-dir|` +
		`save-[\w-]+|legacy-peer-deps|engine-strict|audit|fund|update-notifier|loglevel|progress|node-linker|prefer-offline|fetch-[\w-]+`,
	".yarnrc.yml":       `npmRegistryServer|https?Proxy|httpsCaFilePath|nodeLinker|enable\w+|npmMinimalAgeGate`,
	"gradle.properties": `org\.gradle\.[a-z.]+|kotlin\.[\w.]+|android\.useAndroidX|systemProp\.https?\.(?:proxyHost|proxyPort|nonProxyHosts)`,
	"pip.conf":          `(?:extra-)?index-url|trusted-host|cert|proxy|timeout|require-virtualenv`,
	// Cargo and Go stop at a file of credentials that they cannot read.
	"credentials.toml": ``,
	".netrc":           ``,
}

var (
	userInURL       = pattern(`://[^/\s]*@`)
	namesCredential = pattern(`(?i)passw|secret|token|_auth|api_?key`)
)

// harmless is false for anything that names a credential, such as a password among a JVM's arguments.
func harmless(text string) bool {
	return !namesCredential().MatchString(text) && mask.Text(text) == text
}

// withoutCredentials gives what stands in for a hidden file, if it is one of those.
func withoutCredentials(name string, read func() []byte) (text []byte, ok bool) {
	if name == "settings.xml" {
		return mavenSettings(read()), true
	}
	keys, ok := harmlessLines[name]
	if keys == "" {
		return nil, ok
	}
	wanted := regexp.MustCompile(`^(?:(?:` + keys + `)\s*[=:]|\[(?:global|install)\])`)
	for line := range strings.Lines(strings.TrimPrefix(string(read()), "\ufeff")) {
		if line = userInURL().ReplaceAllString(line, "://"); wanted.MatchString(line) && harmless(line) {
			text = append(text, line...)
		}
	}
	return text, true
}

// mavenSettings keeps where Maven's packages come from and go. Servers, proxies' logins and properties are left out.
func mavenSettings(original []byte) []byte {
	type repository struct {
		ID       string `xml:"id,omitempty"`
		URL      string `xml:"url,omitempty"`
		MirrorOf string `xml:"mirrorOf,omitempty"`
		Blocked  string `xml:"blocked,omitempty"`
	}
	var settings struct {
		XMLName xml.Name     `xml:"settings"`
		Local   string       `xml:"localRepository,omitempty"`
		Offline string       `xml:"offline,omitempty"`
		Mirrors []repository `xml:"mirrors>mirror"`
		Proxies []struct {
			ID       string `xml:"id,omitempty"`
			Active   string `xml:"active,omitempty"`
			Protocol string `xml:"protocol,omitempty"`
			Host     string `xml:"host"`
			Port     string `xml:"port,omitempty"`
			Except   string `xml:"nonProxyHosts,omitempty"`
		} `xml:"proxies>proxy"`
		Profiles []struct {
			ID           string       `xml:"id"`
			ByDefault    bool         `xml:"activation>activeByDefault"`
			Repositories []repository `xml:"repositories>repository"`
			Plugins      []repository `xml:"pluginRepositories>pluginRepository"`
		} `xml:"profiles>profile"`
		Active []string `xml:"activeProfiles>activeProfile"`
	}
	if xml.Unmarshal(original, &settings) == nil {
		if text, err := xml.Marshal(settings); err == nil {
			if text = userInURL().ReplaceAll(text, []byte("://")); mask.Text(string(text)) == string(text) {
				return text
			}
		}
	}
	return []byte("<settings/>")
}
