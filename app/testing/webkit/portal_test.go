//go:build real && linux

package webkit

import (
	"sync/atomic"
	"testing"

	"github.com/godbus/dbus/v5"

	"chaperone/app/testing/e2e"
)

// The values of the desktop's colour scheme.
const (
	noPreference uint32 = 0
	preferDark   uint32 = 1
)

// servePortal plays the part of the desktop portal that tells the colour scheme, and returns the way to change it.
func servePortal(t *testing.T, r *e2e.Rig, first uint32) (set func(uint32)) {
	const path, settings = "/org/freedesktop/portal/desktop", "org.freedesktop.portal.Settings"
	conn, err := dbus.Connect(environment(r)("DBUS_SESSION_BUS_ADDRESS"))
	check(t, err)
	t.Cleanup(func() { conn.Close() })

	var scheme atomic.Uint32
	scheme.Store(first)
	// Read wraps its value twice, as the real portal does.
	read := func(_, _ string) (dbus.Variant, *dbus.Error) {
		return dbus.MakeVariant(dbus.MakeVariant(scheme.Load())), nil
	}
	check(t, conn.ExportMethodTable(map[string]any{"Read": read}, path, settings))
	_, err = conn.RequestName("org.freedesktop.portal.Desktop", dbus.NameFlagDoNotQueue)
	check(t, err)
	return func(next uint32) {
		scheme.Store(next)
		check(t, conn.Emit(path, settings+".SettingChanged", "org.freedesktop.appearance", "color-scheme", dbus.MakeVariant(next)))
	}
}
