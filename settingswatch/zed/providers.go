package zed

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"chaperone/engine/providers"
	"chaperone/settingswatch/jsonc"
)

// Provider is a model provider whose address Zed's settings can change.
type Provider struct {
	// ID is the name in agent.default_model.
	ID    string `json:"id"`
	Title string `json:"title"`
	// Path leads from a layer to the provider's object, which holds its address. It is empty for the hosted one.
	Path []string `json:"path"`
	// API is the family of its wire format: "openai", "anthropic", "google" or "ollama". The hosted provider has none.
	API string `json:"api"`
	// URL is where Zed sends requests. For a connected provider that is Chaperone's gateway.
	URL string `json:"url"`
	// DefaultURL is empty for a provider that is not built into Zed.
	DefaultURL string `json:"default_url,omitempty"`
	// Layer names the layer that sets URL, and is empty for Zed's default.
	Layer string `json:"layer,omitempty"`
	// KeyEnv is the environment variable in which Zed looks for the key.
	KeyEnv string `json:"key_env"`
	// Keyless marks a provider that usually needs no key: a server on this computer, or the hosted one.
	Keyless bool `json:"keyless,omitempty"`
	// Configured is true if the settings have a section for the provider.
	Configured bool `json:"configured,omitempty"`
	// Models are the names in available_models.
	Models []string `json:"models,omitempty"`
	// Bypassing names those of Models that have a custom_model_api_url, which Zed uses in place of URL.
	Bypassing []string `json:"bypassing,omitempty"`
}

// Custom reports whether the user defined the provider, under openai_compatible
// or anthropic_compatible. Zed then needs its models beside its URL in each layer.
func (p Provider) Custom() bool { return len(p.Path) > 2 }

// Hosted reports whether it is Zed's own service.
func (p Provider) Hosted() bool { return len(p.Path) == 0 }

// URLKey is the key of its address, in the object at Path.
func (p Provider) URLKey() string {
	if p.Hosted() {
		return "server_url"
	}
	return "api_url"
}

// Section is its key in language_models, and empty for the hosted provider.
func (p Provider) Section() string {
	if p.Hosted() {
		return ""
	}
	return p.Path[len(p.Path)-1]
}

// Provider finds a provider by its ID or by its key in language_models.
func (z Settings) Provider(name string) (Provider, bool) {
	for _, p := range z.Providers {
		if p.ID == name || name != "" && p.Section() == name {
			return p, true
		}
	}
	return Provider{}, false
}

func builtinProviders() (all []Provider) {
	for _, p := range providers.All {
		if p.ID == providers.Hosted {
			all = append(all, Provider{ID: p.ID, Title: p.Title, URL: providers.HostedURL, DefaultURL: providers.HostedURL, Keyless: true})
		} else if p.Section != "" {
			all = append(all, Provider{
				ID: p.ID, Title: p.Title, Path: []string{"language_models", p.Section}, API: p.API,
				URL: p.URL, DefaultURL: p.URL, KeyEnv: p.KeyEnv[0], Keyless: p.Local(),
			})
		}
	}
	return all
}

// wordBreak matches where Zed puts an underscore in the name of a custom provider's variable.
var wordBreak = regexp.MustCompile(`[ _-]+|(\p{Ll})(\p{Lu})`)

func readProviders(block *jsonc.Node) (all []Provider) {
	if server := block.Get("server_url").Text(); server != "" {
		all = append(all, Provider{ID: providers.Hosted, URL: server})
	}
	models := block.Get("language_models")
	add := func(section *jsonc.Node, api string, path ...string) {
		p := Provider{
			ID: section.Key, Title: section.Key, Path: path, API: api, URL: section.Get("api_url").Text(),
			KeyEnv: strings.ToUpper(wordBreak.ReplaceAllString(section.Key, "${1}_${2}")) + "_API_KEY",
		}
		for _, model := range section.Get("available_models").Children() {
			p.Models = append(p.Models, model.Get("name").Text())
			if model.Get("custom_model_api_url").Text() != "" {
				p.Bypassing = append(p.Bypassing, model.Get("name").Text())
			}
		}
		all = append(all, p)
	}
	for _, section := range models.Members() {
		if api, ok := strings.CutSuffix(section.Key, "_compatible"); ok {
			for _, custom := range section.Members() {
				add(custom, api, models.Key, section.Key, custom.Key)
			}
		} else {
			add(section, "openai", models.Key, section.Key)
		}
	}
	return all
}

// mergeProviders applies a layer. A section that is not built in counts once it has a URL.
func mergeProviders(all []Provider, layer LayerSettings) []Provider {
	for _, add := range layer.Providers {
		i := slices.IndexFunc(all, func(p Provider) bool { return slices.Equal(p.Path, add.Path) })
		taken := slices.ContainsFunc(all, func(p Provider) bool { return p.ID == add.ID })
		if i < 0 && (add.URL == "" || taken && !add.Custom()) {
			continue
		}
		if i < 0 {
			// Zed has one provider for each ID, and the user's own takes the place of a built-in one.
			all = slices.DeleteFunc(all, func(p Provider) bool { return p.ID == add.ID })
			i, all = len(all), append(all, add)
		}
		p := &all[i]
		p.Configured, p.URL = true, cmp.Or(add.URL, p.URL)
		if add.URL != "" {
			p.Layer = layer.Name
		}
		if add.Models != nil {
			p.Models, p.Bypassing = add.Models, add.Bypassing
		}
	}
	return all
}
