package reviewer

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"chaperone/engine/providers"
	"chaperone/settingswatch/proxy"
)

// The two protocols, which are also the usual values of the "provider" setting.
const (
	Ollama = "ollama"
	OpenAI = "openai"
)

// Server is where a reviewer runs. Make one with [Locate] or [Connected].
type Server struct {
	dialect   dialect
	base      *url.URL
	transport proxy.Transport
	// connection is set by [Connected].
	connection string
}

// Through returns the server as it is reached with this value of Zed's "proxy" setting.
func (s Server) Through(setting string) Server {
	s.transport = proxy.Transport(setting)
	return s
}

// Locate works out the server from the "provider" and "url" settings. The
// provider is the ID or section of one of [providers.All], and gives the address if there is
// none. An address may be written as in Zed's settings, without its scheme, or
// with the path of the chat endpoint.
func Locate(provider, address string) (Server, error) {
	address = strings.TrimSpace(address)
	if provider == "" {
		provider = Ollama
		if strings.Contains(address, "/v1") || strings.HasPrefix(address, "https:") {
			provider = OpenAI
		}
	}
	named, _ := providers.Find(provider)
	if named.Section == "" {
		return Server{}, &Failure{Unset, fmt.Sprintf(`the reviewer's provider %q is unknown: use "ollama", or "openai" for any compatible server`, provider)}
	}
	address = cmp.Or(address, usualURL(named))
	bare := !strings.Contains(address, "://")
	if bare {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" {
		return Server{}, &Failure{Unset, "the reviewer's address is not a web address such as http://127.0.0.1:11434"}
	}
	if base.User != nil || base.RawQuery != "" {
		return Server{}, &Failure{Unset, "the reviewer's address holds a password or a query: give the plain address, and the key by itself"}
	}
	base.Host, base.Fragment, base.RawPath = strings.ToLower(base.Host), "", ""
	s := Server{base: base}
	if provider == Ollama {
		s.dialect = ollamaAPI
	}
	if bare && base.Port() == "" && !s.Local() {
		base.Scheme = "https"
	}
	base.Path = apiPath(named, strings.TrimRight(base.Path, "/"))
	if known, ok := s.Provider(); ok && !s.native() && known.ID != Ollama {
		// Zed's address for a service can be that of the service's own protocol.
		if usual, _ := url.Parse(usualURL(known)); strings.HasPrefix(usual.Path, base.Path) || base.Path == "/api/v0" {
			base.Path = usual.Path
		}
	}
	// Anthropic's compatible API ignores the schema of a reply, and has no cache.
	if known, _ := s.Provider(); !s.native() && (named.ID == anthropic || known.ID == anthropic) {
		s.dialect = messagesAPI
	}
	return s, nil
}

const anthropic = "anthropic"

func (s Server) native() bool { return s.dialect == ollamaAPI }

// Setting is the "provider" setting that leads to this server, together with its URL.
func (s Server) Setting() string {
	if known, _ := s.Provider(); s.dialect == messagesAPI && known.ID != anthropic {
		return anthropic
	}
	return s.Protocol()
}

// apiPath turns the path that Zed or a person gives into the one that endpoints are added to.
func apiPath(provider providers.Provider, path string) string {
	path = strings.TrimSuffix(path, "/chat/completions")
	if provider.ID == Ollama {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(path, "/api/chat"), "/api"), "/v1")
	}
	return provider.OpenAIAt(path)
}

// usualURL is the address of a provider's OpenAI-compatible API, or of Ollama's own.
func usualURL(p providers.Provider) string {
	return p.OpenAIAt(strings.Replace(p.URL, "//localhost:", "//127.0.0.1:", 1))
}

// URL is the address that requests go to.
func (s Server) URL() string { return s.base.String() }

// Host is the server's name and port, as shown to the user.
func (s Server) Host() string { return s.base.Host }

// Path is the path of [Server.URL], escaped and without a slash at its end.
func (s Server) Path() string { return strings.TrimRight(s.base.EscapedPath(), "/") }

// Protocol is [Ollama] or [OpenAI].
func (s Server) Protocol() string {
	if s.native() {
		return Ollama
	}
	return OpenAI
}

// Local reports whether the server is on this computer.
func (s Server) Local() bool {
	ip, err := netip.ParseAddr(s.base.Hostname())
	return s.base.Hostname() == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

// Origin is the scheme, host and port, with one spelling for this computer.
// Keys are filed under it.
func (s Server) Origin() string {
	if s.Local() {
		return s.base.Scheme + "://" + strings.TrimSuffix(net.JoinHostPort("127.0.0.1", s.base.Port()), ":")
	}
	return s.base.Scheme + "://" + s.base.Host
}

// Provider gives the known service at this address, if there is one.
func (s Server) Provider() (providers.Provider, bool) {
	origin := s.Origin() + "/"
	for _, p := range providers.All {
		if p.Section != "" && strings.HasPrefix(usualURL(p)+"/", origin) {
			return p, true
		}
	}
	return providers.Provider{}, false
}

// Hosted reports whether the server is a public service, whose models all have
// room for long prompts. Self-hosted servers seldom have a certificate.
func (s Server) Hosted() bool { return s.base.Scheme == "https" && !s.Local() }

// ContextTokens is the context that a model there is taken to have, unless the
// user says otherwise. Ollama is told the size. Other self-hosted servers often
// run with 4,096, and some cut a longer prompt without a word.
func (s Server) ContextTokens() int {
	switch {
	case s.native(), s.connection != "" && s.Local():
		return 8192 // a server that Zed's agent works with has at least that
	case s.Hosted(), s.connection != "":
		return 32768
	}
	return 4096
}
