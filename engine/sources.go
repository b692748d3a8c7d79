package engine

import "chaperone/engine/zedrules"

// Sources is everything that a [Policy] is made from.
type Sources struct {
	Config Config
	// Zed holds Zed's merged rules, without grants.
	Zed zedrules.Permissions
	// Sandbox holds Zed's merged sandbox_permissions, without grants.
	Sandbox Sandbox
	// QuietNTFS is true if warn_ntfs_grants is turned off there.
	QuietNTFS bool
	// PrivateFiles are the globs that the user added to Zed's private_files.
	PrivateFiles []string
	// ZedUserDefaults names the tools whose default is set above
	// global_settings.json, where a grant cannot replace it.
	ZedUserDefaults []string
	// Unread, if set, names a broken file of which there is no good version.
	// Nothing is then allowed unasked.
	Unread  string
	Machine Machine
}

// Config is the part of policy.json that bears on decisions.
type Config struct {
	Mode          string `json:"mode,omitempty"`
	BypassEnabled bool   `json:"bypass_enabled,omitempty"`
	// Modes holds changed cells and new modes: mode, then kind, then verdict.
	Modes           map[string]map[string]Verdict `json:"modes,omitempty"`
	Projects        map[string]ProjectChoice      `json:"projects,omitempty"`
	Secrets         []string                      `json:"secrets,omitempty"`
	NotSecrets      []string                      `json:"not_secrets,omitempty"`
	Checkouts       []string                      `json:"checkouts,omitempty"`
	ArtifactStores  []string                      `json:"artifact_stores,omitempty"`
	Boundaries      []string                      `json:"boundaries,omitempty"`
	ToolPermissions zedrules.Permissions          `json:"tool_permissions,omitzero"`
	Approvals       []Approval                    `json:"approvals,omitempty"`
	// DocumentationSites changes the list of sites of which a plain read is a lookup.
	DocumentationSites SiteChanges `json:"documentation_sites,omitzero"`
	// Containment is on unless it is [ContainmentOff].
	Containment string `json:"containment,omitempty"`
}

// ContainmentOff is the value of [Config.Containment] with which no command is contained.
const ContainmentOff = "off"

// ProjectChoice is what the user decided for one folder.
type ProjectChoice struct {
	Mode string `json:"mode,omitempty"`
	// Trusted is the Digest of the project file that the user trusts.
	Trusted string `json:"trusted,omitempty"`
	// Writable lists further folders that the project's contained commands may write.
	Writable []string `json:"writable,omitempty"`
}

// Machine says where things are on this computer, as absolute paths.
type Machine struct {
	// OS is a value of runtime.GOOS.
	OS   string
	Home string
	// Temp lists the folders for scratch files.
	Temp []string
	// ZedDirs lists Zed's configuration folders.
	ZedDirs []string
	// OwnState lists Chaperone's files and folders, and Zed's global_settings.json.
	// A path that is a symlink is listed with its target as well.
	OwnState []string
}

// Project is what a workspace root's own files say.
type Project struct {
	Root string
	// Digest identifies the exact content of .chaperone.json, and is empty without one.
	Digest string
	Mode   string
	// Secrets includes the private_files of the project's .zed/settings.json.
	Secrets        []string
	ArtifactStores []string
	// Rules joins the tool_permissions of .chaperone.json and .zed/settings.json.
	// Only its deny and confirm lists count.
	Rules zedrules.Permissions
	// Unread is as in [Sources].
	Unread string
}
