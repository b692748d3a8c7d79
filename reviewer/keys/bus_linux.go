package keys

import "github.com/godbus/dbus/v5"

// reachable reports whether there is a session bus. Without one, the keyring
// library would start a bus of its own and leave it running.
func reachable() bool {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return false
	}
	_ = bus.Close()
	return true
}
