//go:build desktop

package desktop

import "github.com/godbus/dbus/v5"

// trayIsSafe reports whether a session bus runs. Without one, the tray library would try to launch it.
func trayIsSafe() bool {
	conn, err := dbus.SessionBusPrivateNoAutoStartup()
	return err == nil && conn.Close() == nil
}

func trayIcon() []byte { return icon }
