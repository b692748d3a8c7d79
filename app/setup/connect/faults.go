package connect

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/settingswatch"
)

// Faults lists what is wrong with the store and with the files that hold the
// secret. The states of single connections are in [Store.List].
func (s *Store) Faults() (faults []settingswatch.Problem) {
	entries, _ := os.ReadDir(s.locations.DataDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), storeName+damagedMark) {
			faults = append(faults, settingswatch.Problem{
				File:    filepath.Join(s.locations.DataDir, entry.Name()),
				Message: "The list of connections was damaged and has been set aside here.",
				Mend:    "Connect again whatever is shown as broken, then delete this file.",
			})
		}
	}
	var files []string
	for _, r := range s.current().Records {
		if _, open := openToOthers(r.File); open && r.Kind == Provider && !slices.Contains(files, r.File) {
			files = append(files, r.File)
			faults = append(faults, settingswatch.Problem{
				File:    r.File,
				Message: "Other users of this computer can read the gateway's secret address in this file.",
				Mend:    "Make the file private, with chmod 600.",
			})
		}
	}
	return faults
}

// Routing reports whether any provider is connected, so that Zed depends on the gateway.
func (s *Store) Routing() bool {
	return slices.ContainsFunc(s.current().Records, func(r record) bool { return r.Kind == Provider })
}

// CheckPort returns a [settingswatch.Problem] if Zed depends on the gateway's port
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
