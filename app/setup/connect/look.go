package connect

import (
	"path/filepath"

	"chaperone/engine"
	"chaperone/settingswatch"
	"chaperone/settingswatch/zed"
)

// GuardedModelsIn is [Store.GuardedModels] for a command that must write nothing. Without a store, none is guarded.
func GuardedModelsIn(l settingswatch.Locations, settings zed.Settings) engine.Models {
	return (&Store{locations: l, path: filepath.Join(l.DataDir, storeName)}).GuardedModels(settings)
}
