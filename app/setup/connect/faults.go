package connect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine"
)

// Problems lists what is wrong with the store and with the files that hold the
// secret. The states of single connections are in [Store.List].
func (s *Store) Problems() (faults []engine.Problem) {
	entries, _ := os.ReadDir(s.locations.DataDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), storeName+damagedMark) {
			faults = append(faults, engine.Problem{
				File:    filepath.Join(s.locations.DataDir, entry.Name()),
				Message: "The list of connections was damaged and has been set aside here.",
				Fix:     "Connect again whatever is shown as broken, then delete this file.",
			})
		}
	}
	var files []string
	for _, r := range s.current().Records {
		if _, open := openToOthers(r.File); open && r.Kind == Provider && !slices.Contains(files, r.File) {
			files = append(files, r.File)
			faults = append(faults, engine.Problem{
				File:    r.File,
				Message: "Other users of this computer can read the gateway's secret address in this file.",
				Fix:     "Make the file private, with chmod 600.",
			})
		}
	}
	return faults
}

// Routing reports whether any provider is connected, so that Zed depends on the gateway.
func (s *Store) Routing() bool {
	return slices.ContainsFunc(s.current().Records, func(r record) bool { return r.Kind == Provider })
}

// CheckPort returns a [engine.Problem] if Zed depends on the gateway's port
// and that is taken. It is for use while the service is not running.
func (s *Store) CheckPort() error {
	if !s.Routing() {
		return nil
	}
	listener, err := listen(s.Port())
	if err != nil {
		return s.portTaken()
	}
	return listener.Close()
}

// Until qualifies a guard by why Zed must restart, if it must: its settings then do
// not tell where its requests go.
func (g Guard) Until(restart *engine.Problem) Guard {
	if restart != nil {
		g.Guarded, g.Partly, g.Why, g.Fix = false, false, restart.Message, restart.Fix
	}
	return g
}
