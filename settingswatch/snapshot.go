// Package settingswatch finds, follows and edits Zed's settings and Chaperone's
// policy. The packages beneath it know what the files say.
package settingswatch

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"slices"
	"time"

	"chaperone/engine"
	"chaperone/settingswatch/policy"
	"chaperone/settingswatch/zed"
)

// Snapshot is the settings at one moment. It is shared, so it must not be changed.
type Snapshot struct {
	Policy  policy.Policy
	Zed     zed.Settings
	Sources engine.Sources
	// Problems lists the faults of the three files.
	Problems []engine.Problem
	// Revision is a hash of all the above but Problems. It differs when a setting does,
	// and stays the same across comments, grants and settings that are not read.
	Revision uint64
}

// Load reads the settings once, and writes only to repair what a crash left half written. A broken
// file is replaced by the last good version that the service saw; without one, Sources.Unread is set.
func Load(l Locations) *Snapshot {
	loader := newLoader(l)
	snapshot, _ := loader.load(true)
	return snapshot
}

// loader holds the three files that make a [Snapshot].
type loader struct {
	locations        Locations
	policy           source[policy.Policy]
	global, settings source[[]zed.LayerSettings]
	// saved is the stored text of the last good versions.
	saved []byte
}

func newLoader(l Locations) *loader {
	loader := &loader{
		locations: l,
		policy:    newSource(l.Policy, policy.Read),
		global:    newSource(l.ZedGlobal, zed.ReadGlobal),
		settings:  newSource(l.ZedSettings, zed.ReadSettings),
	}
	// Only here is a journal believed: an agent can write one into a project.
	loader.global.readFile, loader.settings.readFile = readWhole, readWhole
	loader.recall()
	return loader
}

// load reads the files. If one has just lost its content, again says when to look once more.
func (l *loader) load(trustMissing bool) (s *Snapshot, again time.Duration) {
	now := time.Now()
	again = max(l.policy.refresh(now, trustMissing), l.global.refresh(now, trustMissing), l.settings.refresh(now, trustMissing))

	s = &Snapshot{Policy: l.policy.value, Problems: slices.Concat(l.policy.problems(), l.settings.problems(), l.global.problems())}
	s.Policy.ToolPermissions = zed.Labelled(s.Policy.ToolPermissions, policy.Layer)
	s.Zed = zed.Merge(slices.Concat(l.global.value, l.settings.value), l.locations.OS, s.Policy.ZedChannel, s.Policy.ZedProfile)
	s.Policy.Reviewer.Proxy = s.Zed.Proxy
	s.Sources = engine.Sources{
		Config:          s.Policy.Config,
		Zed:             s.Zed.Permissions,
		Sandbox:         s.Zed.Sandbox,
		QuietNTFS:       s.Zed.QuietNTFS,
		PrivateFiles:    s.Zed.PrivateFiles,
		ZedUserDefaults: s.Zed.UserDefaults(),
		Unread:          cmp.Or(l.policy.unread(), l.settings.unread(), l.global.unread()),
		Machine:         l.locations.Machine(),
	}
	s.Sources.Config.ToolPermissions = s.Zed.Tighten(s.Policy.ToolPermissions)
	s.Problems = append(s.Problems, s.Zed.SandboxProblems(l.locations.OS)...)

	hashed := []any{s.Policy, s.Zed, s.Sources.Unread, s.Sources.Machine}
	for _, agent := range s.Zed.AgentServers {
		hashed = append(hashed, agent.Args)
	}
	hash := fnv.New64a()
	_ = json.NewEncoder(hash).Encode(hashed) // plain data, written to memory
	s.Revision = hash.Sum64()
	return s, again
}
