//go:build real && linux

package webkit

import (
	"strconv"
	"testing"

	"github.com/godbus/dbus/v5"

	"chaperone/app/testing/e2e"
)

const (
	watcherName   = "org.kde.StatusNotifierWatcher"
	itemInterface = "org.kde.StatusNotifierItem"
	menuInterface = "com.canonical.dbusmenu"
)

// panel plays the part of the desktop's panel, which shows tray icons and passes clicks to them over the session bus.
type panel struct {
	*e2e.Rig
	t          *testing.T
	conn       *dbus.Conn
	registered chan dbus.BusObject
	// icon and menu are set by awaitIcon.
	icon, menu dbus.BusObject
}

func startPanel(t *testing.T, r *e2e.Rig) *panel {
	conn, err := dbus.Connect(environment(r)("DBUS_SESSION_BUS_ADDRESS"))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	p := &panel{Rig: r, t: t, conn: conn, registered: make(chan dbus.BusObject, 16)}
	register := func(sender dbus.Sender, path string) *dbus.Error {
		p.registered <- conn.Object(string(sender), dbus.ObjectPath(path))
		return nil
	}
	check(t, conn.ExportMethodTable(map[string]any{"RegisterStatusNotifierItem": register}, "/StatusNotifierWatcher", watcherName))
	// A panel that has just been closed may still hold the name, so this one queues for it.
	_, err = conn.RequestName(watcherName, 0)
	check(t, err)
	return p
}

// awaitIcon waits for a program to register its icon, and returns that program's process.
func (p *panel) awaitIcon() (pid string) {
	p.t.Helper()
	p.Wait("a tray icon", func() bool { return len(p.registered) > 0 })
	p.icon = <-p.registered
	var path dbus.ObjectPath
	p.property("Menu", &path)
	p.menu = p.conn.Object(p.icon.Destination(), path)
	var process uint32
	check(p.t, p.conn.BusObject().Call("org.freedesktop.DBus.GetConnectionUnixProcessID", 0, p.icon.Destination()).Store(&process))
	return strconv.Itoa(int(process))
}

func (p *panel) property(name string, value any) {
	p.t.Helper()
	check(p.t, p.icon.StoreProperty(itemInterface+"."+name, value))
}

// menuEntry is a node of a menu's layout.
type menuEntry struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

func (e menuEntry) enabled() bool { return e.Properties["enabled"].Value() != false }
func (e menuEntry) ticked() bool  { return e.Properties["toggle-state"].Value() == int32(1) }

// entry waits until the icon's menu has an entry with the label.
func (p *panel) entry(label string) (entry menuEntry) {
	p.t.Helper()
	p.Wait("the tray's entry "+label, func() bool {
		var revision uint32
		var root menuEntry
		check(p.t, p.menu.Call(menuInterface+".GetLayout", 0, int32(0), int32(-1), []string{}).Store(&revision, &root))
		for _, child := range root.Children {
			entry = menuEntry{}
			check(p.t, child.Store(&entry))
			if entry.Properties["label"].Value() == label {
				return true
			}
		}
		return false
	})
	return entry
}

// click chooses an entry of the menu.
func (p *panel) click(entry menuEntry) {
	p.t.Helper()
	if !entry.enabled() {
		p.t.Fatalf("%s is greyed out", entry.Properties["label"])
	}
	check(p.t, p.menu.Call(menuInterface+".Event", dbus.FlagNoReplyExpected, entry.ID, "clicked", dbus.MakeVariant(""), uint32(0)).Err)
}
