package contain

import (
	"testing"

	"chaperone/settingswatch"
)

func TestUsualDataDirIsTheServices(t *testing.T) {
	home := t.TempDir()
	for _, goos := range []string{"linux", "darwin"} {
		at, err := settingswatch.LocateOn(goos, func(name string) string { return map[string]string{"HOME": home}[name] })
		if got := usualDataDir(goos, home); err != nil || got != at.DataDir {
			t.Errorf("%s: the wrapper looks in %s, and the service writes to %s (%v)", goos, got, at.DataDir, err)
		}
	}
}
