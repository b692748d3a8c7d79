// Package zed reads Zed's settings as Zed does, and merges their layers.
package zed

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"chaperone/engine"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
)

// The names of Zed's two files, which are also the names of their layers.
const (
	SettingsName = "settings.json"
	GlobalName   = "global_settings.json"
)

var (
	// Channels are the release channels, each of which can have a block in settings.json.
	Channels = []string{"stable", "preview", "nightly", "dev"}
	systems  = []string{"linux", "macos", "windows"}
)

// Settings is what Zed's settings say, with the layers merged and without grants.
type Settings struct {
	// Layers lists global_settings.json, settings.json and the blocks in the latter,
	// lowest first. The two files are listed even where they do not exist.
	Layers []Layer
	// Permissions holds the rules of the active layers, each with its layer's name.
	Permissions zedrules.Permissions
	// Sandbox is what agent.sandbox_permissions open to every command.
	Sandbox engine.Sandbox
	// QuietNTFS is true if warn_ntfs_grants is turned off.
	QuietNTFS bool
	// PrivateFiles are the globs that the user added to Zed's own.
	PrivateFiles []string
	// Providers lists every provider whose address can be set, set up or not.
	Providers []Provider
	// DefaultModel is zero where the settings name none, and Zed picks its hosted one.
	DefaultModel, SubagentModel Model
	// ProfileModels holds the model of each agent profile that names one.
	ProfileModels  map[string]Model
	ContextServers []ContextServer
	AgentServers   []AgentServer
	// Shell is the program of terminal.shell, and empty for the system's shell.
	Shell string
	// Proxy is the address of the proxy through which Zed reaches providers, if it sets one.
	Proxy string
}

// Layer is one file, or one block in settings.json, that can hold settings.
type Layer struct {
	// Name is "global_settings.json", "settings.json", or such as "settings.json (linux)".
	Name string `json:"name"`
	File string `json:"file"`
	// Path leads to the block, and is empty for a whole file.
	Path []string `json:"path"`
	// Active is false for the block of another system, channel or settings profile.
	Active bool `json:"active"`
	// IgnoredByZed is true in a file that starts with a byte-order mark. Chaperone obeys its rules all the same.
	IgnoredByZed bool `json:"-"`
	// Permissions is this layer's agent.tool_permissions, as Zed reads it.
	Permissions zedrules.Permissions `json:"permissions"`
	// Dropped holds the deny and confirm rules and defaults that are written here, and that Zed loses to a slip.
	Dropped zedrules.Permissions `json:"dropped,omitzero"`
	// Sandbox is this layer's agent.sandbox_permissions.
	Sandbox SandboxSettings `json:"sandbox,omitzero"`
}

// Key returns the full path of a key within the layer, for an [Edit] of its File.
func (l Layer) Key(keys ...string) []string { return slices.Concat(l.Path, keys) }

// Global reports whether the layer is global_settings.json.
func (l Layer) Global() bool { return l.Name == GlobalName }

// Optional reports whether the layer is a channel's block or a settings profile,
// of which Zed's files do not tell whether it applies.
func (l Layer) Optional() bool { return len(l.Path) > 0 && !slices.Contains(systems, l.Path[0]) }

// Layer finds a layer by its name.
func (z Settings) Layer(name string) (Layer, bool) {
	for _, layer := range z.Layers {
		if layer.Name == name {
			return layer, true
		}
	}
	return Layer{}, false
}

// Model names one of a provider's models.
type Model = engine.Model

// ContextServer is an MCP server. Its command and environment may hold keys, and are not read.
type ContextServer struct {
	ID      string `json:"id"`
	Enabled bool   `json:"enabled"`
	// Tools are those of its tools that an agent profile names. There may be more.
	Tools []string `json:"tools,omitempty"`
}

// AgentServer is an external agent. Its environment may hold keys, and is not read.
type AgentServer struct {
	ID string `json:"id"`
	// Type is "custom" or "registry".
	Type    string   `json:"type"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"-"`
	// Layer names the highest active layer with an entry for the agent, which is the one in force.
	Layer string `json:"layer,omitempty"`
}

// LayerSettings is all that is read from one layer. It is stored as the last good version.
type LayerSettings struct {
	Layer
	// Alone marks a settings profile that is based on Zed's defaults, not on settings.json.
	Alone          bool                `json:"alone,omitempty"`
	PrivateFiles   []string            `json:"private_files,omitempty"`
	Providers      []Provider          `json:"providers,omitempty"`
	DefaultModel   Model               `json:"default_model,omitzero"`
	SubagentModel  Model               `json:"subagent_model,omitzero"`
	Profile        string              `json:"profile,omitempty"`
	ProfileModels  map[string]Model    `json:"profile_models,omitempty"`
	ProfileTools   map[string][]string `json:"profile_tools,omitempty"`
	ContextServers map[string]bool     `json:"context_servers,omitempty"`
	AgentServers   []AgentServer       `json:"agent_servers,omitempty"`
	Shell          *string             `json:"shell,omitempty"`
	// Proxy may hold a password, so it is not stored.
	Proxy string `json:"-"`
}

// ReadGlobal reads global_settings.json, which is one layer.
func ReadGlobal(r *jsonc.Report, text []byte) []LayerSettings {
	return markIgnored(text, []LayerSettings{readLayer(r, parse(r, text), GlobalName)})
}

// ReadSettings reads settings.json, with a layer for each of its blocks.
func ReadSettings(r *jsonc.Report, text []byte) []LayerSettings {
	root := parse(r, text)
	layers := []LayerSettings{readLayer(r, root, SettingsName)}
	for _, key := range slices.Concat(Channels, systems) {
		if root.Get(key).Kind() == jsonc.Object {
			layers = append(layers, readLayer(r, root, SettingsName+" ("+key+")", key))
		}
	}
	for _, profile := range root.Get("profiles").Members() {
		path := []string{"profiles", profile.Key}
		// Older profiles hold their settings directly.
		if profile.Get("settings") != nil || profile.Get("base") != nil {
			path = append(path, "settings")
		}
		layer := readLayer(r, root, SettingsName+" (profile "+profile.Key+")", path...)
		layer.Alone = profile.Get("base").Text() == "default"
		layers = append(layers, layer)
	}
	return markIgnored(text, layers)
}

func markIgnored(text []byte, layers []LayerSettings) []LayerSettings {
	for i := range layers {
		layers[i].IgnoredByZed = bytes.HasPrefix(text, []byte(jsonc.BOM)) && !jsonc.Empty(text)
	}
	return layers
}

func parse(r *jsonc.Report, text []byte) *jsonc.Node {
	root := r.Parse(text)
	if root != nil && bytes.HasPrefix(text, []byte(jsonc.BOM)) {
		r.Warn(nil, `Save it as "UTF-8", not as "UTF-8 with BOM".`,
			"The file starts with a byte-order mark. Chaperone reads it all the same, but Zed ignores the whole file.")
	}
	return root
}

func readLayer(r *jsonc.Report, root *jsonc.Node, name string, path ...string) LayerSettings {
	block := root.Get(path...)
	agent := block.Get("agent")
	layer := LayerSettings{
		Layer:         Layer{Name: name, File: r.File, Path: path, Permissions: readPermissions(r, block), Sandbox: readSandbox(r, block)},
		PrivateFiles:  readPrivateFiles(r, block),
		Providers:     readProviders(block),
		DefaultModel:  readModel(agent.Get("default_model")),
		SubagentModel: readModel(agent.Get("subagent_model")),
		Profile:       agent.Get("default_profile").Text(),
		ProfileModels: map[string]Model{}, ProfileTools: map[string][]string{},
		ContextServers: readContextServers(block),
		Shell:          readShell(block),
		Proxy:          block.Get("proxy").Text(),
	}
	layer.Dropped = readDropped(r, block, layer.Permissions)
	for _, profile := range agent.Get("profiles").Members() {
		if model := readModel(profile.Get("default_model")); model != (Model{}) {
			layer.ProfileModels[profile.Key] = model
		}
		for _, server := range profile.Get("context_servers").Members() {
			for _, tool := range server.Get("tools").Members() {
				layer.ProfileTools[server.Key] = append(layer.ProfileTools[server.Key], tool.Key)
			}
		}
	}
	for _, entry := range block.Get("agent_servers").Members() {
		if entry.Kind() != jsonc.Object {
			continue
		}
		server := AgentServer{ID: entry.Key, Type: "registry", Layer: name}
		if kind := entry.Get("type").Text(); kind == "custom" || kind == "" && entry.Get("command") != nil {
			server.Type, server.Command, server.Args = "custom", entry.Get("command").Text(), entry.Get("args").Texts()
		}
		layer.AgentServers = append(layer.AgentServers, server)
	}
	return layer
}

func readModel(n *jsonc.Node) Model {
	return Model{Provider: n.Get("provider").Text(), Model: n.Get("model").Text()}
}

func readContextServers(block *jsonc.Node) map[string]bool {
	enabled := map[string]bool{}
	for _, server := range block.Get("context_servers").Members() {
		enabled[server.Key] = server.Get("enabled").Kind() != jsonc.Bool || server.Get("enabled").True()
	}
	return enabled
}

// readShell returns nil where the block does not choose a shell.
func readShell(block *jsonc.Node) *string {
	shell := block.Get("terminal", "shell")
	program := cmp.Or(shell.Get("program").Text(), shell.Get("with_arguments", "program").Text())
	if program == "" && shell.Text() != "system" {
		return nil
	}
	return &program
}

// Merge lays the layers over each other as Zed does. Zed's files do not tell
// which channel runs or which settings profile is active, so the policy does.
func Merge(layers []LayerSettings, goos, channel, settingsProfile string) Settings {
	system := map[string]string{"darwin": "macos", "windows": "windows"}[goos]
	blocks := []string{cmp.Or(channel, "stable"), cmp.Or(system, "linux")}
	chosen := func(l LayerSettings) bool { return len(l.Path) > 1 && l.Path[1] == settingsProfile }
	alone := slices.ContainsFunc(layers, func(l LayerSettings) bool { return chosen(l) && l.Alone })

	z := Settings{Providers: builtinProviders()}
	var rules []zedrules.Permissions
	profile, profileModels, profileTools := "write", map[string]Model{}, map[string][]string{}
	servers, agents := map[string]bool{}, map[string]AgentServer{}
	for _, layer := range layers {
		own := len(layer.Path) == 0 || slices.Contains(blocks, layer.Path[0])
		layer.Active = layer.Global() || chosen(layer) || own && !alone
		layer.Permissions = Labelled(layer.Permissions, layer.Name)
		z.Layers = append(z.Layers, layer.Layer)
		if !layer.Active {
			continue
		}
		rules = append(rules, layer.Permissions)
		z.PrivateFiles = append(z.PrivateFiles, layer.PrivateFiles...)
		z.Providers = mergeProviders(z.Providers, layer)
		z.DefaultModel, z.SubagentModel = cmp.Or(layer.DefaultModel, z.DefaultModel), cmp.Or(layer.SubagentModel, z.SubagentModel)
		profile, z.Proxy = cmp.Or(layer.Profile, profile), cmp.Or(layer.Proxy, z.Proxy)
		maps.Copy(profileModels, layer.ProfileModels)
		maps.Copy(servers, layer.ContextServers)
		for id, tools := range layer.ProfileTools {
			profileTools[id] = append(profileTools[id], tools...)
		}
		for _, agent := range layer.AgentServers {
			agents[agent.ID] = agent
		}
		if layer.Shell != nil {
			z.Shell = *layer.Shell
		}
	}
	z.Permissions = zedrules.Merge(rules...)
	z.Sandbox, z.QuietNTFS = mergeSandbox(z.Layers)
	z.DefaultModel, z.ProfileModels = cmp.Or(profileModels[profile], z.DefaultModel), profileModels
	for _, id := range slices.Sorted(maps.Keys(servers)) {
		tools := slices.Compact(slices.Sorted(slices.Values(profileTools[id])))
		z.ContextServers = append(z.ContextServers, ContextServer{ID: id, Enabled: servers[id], Tools: tools})
	}
	for _, id := range slices.Sorted(maps.Keys(agents)) {
		z.AgentServers = append(z.AgentServers, agents[id])
	}
	return z
}

// UserDefaults names the tools whose default is set above global_settings.json.
func (z Settings) UserDefaults() []string {
	var tools []string
	for _, layer := range z.Layers {
		for name, tool := range layer.Permissions.Tools {
			if layer.Active && !layer.Global() && tool.Default != "" {
				tools = append(tools, name)
			}
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}
