package reviewer

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// The two protocols, which are also the usual values of the "provider" setting.
const (
	Ollama = "ollama"
	OpenAI = "openai"
)

// Provider is a service that Zed offers by API key or local address.
type Provider struct {
	// ID is its key under language_models in Zed's settings.
	ID   string
	Name string
	// URL is the address of its OpenAI-compatible API, or of Ollama's own.
	URL string
	// KeyEnv lists the environment variables in which Zed looks for its key.
	KeyEnv []string
}

// Providers lists the known services. Any other that is OpenAI-compatible works by its address.
var Providers = []Provider{
	{Ollama, "Ollama", "http://127.0.0.1:11434", []string{"OLLAMA_API_KEY"}},
	{"lmstudio", "LM Studio", "http://127.0.0.1:1234/v1", []string{"LMSTUDIO_API_KEY"}},
	{"llama.cpp", "llama.cpp", "http://127.0.0.1:8080/v1", []string{"LLAMACPP_API_KEY"}},
	{"anthropic", "Anthropic", "https://api.anthropic.com/v1", []string{"ANTHROPIC_API_KEY"}},
	{OpenAI, "OpenAI", "https://api.openai.com/v1", []string{"OPENAI_API_KEY"}},
	{"google", "Google AI", "https://generativelanguage.googleapis.com/v1beta/openai", []string{"GEMINI_API_KEY", "GOOGLE_AI_API_KEY"}},
	{"open_router", "OpenRouter", "https://openrouter.ai/api/v1", []string{"OPENROUTER_API_KEY"}},
	{"deepseek", "DeepSeek", "https://api.deepseek.com/v1", []string{"DEEPSEEK_API_KEY"}},
	{"mistral", "Mistral", "https://api.mistral.ai/v1", []string{"MISTRAL_API_KEY"}},
	{"x_ai", "xAI", "https://api.x.ai/v1", []string{"XAI_API_KEY"}},
	{"vercel_ai_gateway", "Vercel AI Gateway", "https://ai-gateway.vercel.sh/v1", []string{"VERCEL_AI_GATEWAY_API_KEY"}},
	{"opencode", "OpenCode Zen", "https://opencode.ai/zen/v1", []string{"OPENCODE_API_KEY"}},
}

// Server is where a reviewer runs. Make one with [Locate].
type Server struct {
	native bool
	base   *url.URL
}

// Locate works out the server from the "provider" and "url" settings. The
// provider is the ID of one of [Providers], and gives the address if there is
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
	i := slices.IndexFunc(Providers, func(p Provider) bool { return p.ID == provider })
	if i < 0 {
		return Server{}, &Failure{Unset, fmt.Sprintf(`the reviewer's provider %q is unknown: use "ollama", or "openai" for any compatible server`, provider)}
	}
	address = cmp.Or(address, Providers[i].URL)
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
	s := Server{native: provider == Ollama, base: base}
	if bare && base.Port() == "" && !s.Local() {
		base.Scheme = "https"
	}
	base.Path = apiPath(provider, strings.TrimRight(base.Path, "/"))
	if known, ok := s.Provider(); ok && !s.native && known.ID != Ollama {
		// Zed's address for a service can be that of the service's own protocol.
		if usual, _ := url.Parse(known.URL); strings.HasPrefix(usual.Path, base.Path) || base.Path == "/api/v0" {
			base.Path = usual.Path
		}
	}
	return s, nil
}

// apiPath turns the path that Zed or a person gives into the one that endpoints are added to.
func apiPath(provider, path string) string {
	path = strings.TrimSuffix(path, "/chat/completions")
	switch provider {
	case Ollama:
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(path, "/api/chat"), "/api"), "/v1")
	case "anthropic", "opencode", "llama.cpp":
		return strings.TrimSuffix(path, "/v1") + "/v1"
	case "lmstudio":
		return strings.TrimSuffix(strings.TrimSuffix(path, "/api/v0"), "/v1") + "/v1"
	case "google":
		return strings.TrimSuffix(strings.TrimSuffix(path, "/openai"), "/v1beta") + "/v1beta/openai"
	}
	return path
}

// URL is the address that requests go to.
func (s Server) URL() string { return s.base.String() }

// Host is the server's name and port, as shown to the user.
func (s Server) Host() string { return s.base.Host }

// Protocol is [Ollama] or [OpenAI].
func (s Server) Protocol() string {
	if s.native {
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
// Keys and ratings are filed under it.
func (s Server) Origin() string {
	if s.Local() {
		return s.base.Scheme + "://" + strings.TrimSuffix(net.JoinHostPort("127.0.0.1", s.base.Port()), ":")
	}
	return s.base.Scheme + "://" + s.base.Host
}

// Provider gives the known service at this address, if there is one.
func (s Server) Provider() (Provider, bool) {
	origin := s.Origin() + "/"
	for _, p := range Providers {
		if strings.HasPrefix(p.URL+"/", origin) {
			return p, true
		}
	}
	return Provider{}, false
}

// Hosted reports whether the server is a public service, whose models all have
// room for long prompts. Self-hosted servers seldom have a certificate.
func (s Server) Hosted() bool { return s.base.Scheme == "https" && !s.Local() }

// ContextTokens is the context that a model there is taken to have, unless the
// user says otherwise. Ollama is told the size. Other self-hosted servers often
// run with 4,096, and some cut a longer prompt without a word.
func (s Server) ContextTokens() int {
	switch {
	case s.native:
		return 8192
	case s.Hosted():
		return 32768
	}
	return 4096
}
