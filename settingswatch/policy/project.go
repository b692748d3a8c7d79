package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"reflect"

	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/zed"
)

// ProjectFile is a project's own policy, from its root. It is also the layer of its rules.
const ProjectFile = ".chaperone.json"

// Project is the content of .chaperone.json.
type Project struct {
	Mode            string               `json:"mode"`
	Secrets         []string             `json:"secrets"`
	ArtifactStores  []string             `json:"artifact_stores"`
	ToolPermissions zedrules.Permissions `json:"tool_permissions"`
	// Digest identifies the exact content of the file.
	Digest string `json:"-"`
	// ModeLine is the line of Mode, which can be checked only against the user's modes.
	ModeLine int `json:"-"`
}

// ReadProject reads a .chaperone.json.
func ReadProject(r *jsonc.Report, text []byte) Project {
	var own Project
	root := r.Parse(text)
	if root == nil {
		return own
	}
	// A key that only the user may set is no slip, so the rest of the file still applies.
	userKeys, projectKeys := fieldsOf(reflect.TypeFor[Policy]()), fieldsOf(reflect.TypeFor[Project]())
	usable := root.Without(func(member *jsonc.Node) bool {
		foreign := userKeys[member.Key] != nil && projectKeys[member.Key] == nil
		if foreign {
			r.Refuse(member, "Set it in your own policy, if you want it.", "A project cannot set %q, so it is ignored.", member.Key)
		}
		return foreign
	})
	decode(r, usable, reflect.ValueOf(&own).Elem(), "")
	checkShared(r, root)
	mendPaths(own.Secrets, own.ArtifactStores)
	own.ModeLine = root.Get("mode").Line()
	own.ToolPermissions = zed.Tightening(r, own.ToolPermissions, root.Get("tool_permissions"), ProjectFile)
	digest := sha256.Sum256(text)
	own.Digest = hex.EncodeToString(digest[:])
	return own
}
