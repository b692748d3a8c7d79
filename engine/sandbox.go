package engine

// Sandbox is a reach beyond the sandbox in which Zed runs commands: what the user's
// agent.sandbox_permissions give to every command, what one call asks for, or what a grant adds.
type Sandbox struct {
	// Hosts are names, or "*.name" for all that lie beneath one.
	Hosts []string `json:"network_hosts,omitempty"`
	// WritePaths are absolute folders, each with all that is beneath it.
	WritePaths []string `json:"write_paths,omitempty"`
	AllHosts   bool     `json:"allow_all_hosts,omitempty"`
	AllPaths   bool     `json:"allow_fs_write_all,omitempty"`
	// Unsandboxed, in the settings, turns the sandbox off.
	Unsandboxed bool `json:"allow_unsandboxed,omitempty"`
}
