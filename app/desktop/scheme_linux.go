//go:build desktop

package desktop

/*
#cgo pkg-config: gtk+-3.0
#include <gtk/gtk.h>

static gboolean apply_dark(gpointer dark) {
	GtkSettings *settings = gtk_settings_get_default();
	if (dark) {
		g_object_set(settings, "gtk-application-prefer-dark-theme", TRUE, NULL);
	} else {
		gtk_settings_reset_property(settings, "gtk-application-prefer-dark-theme");
	}
	return G_SOURCE_REMOVE;
}

static void prefer_dark(int dark) { g_idle_add(apply_dark, GINT_TO_POINTER(dark)); }
*/
import "C"

import (
	"context"

	"github.com/godbus/dbus/v5"
)

const (
	portalName     = "org.freedesktop.portal.Desktop"
	portalPath     = "/org/freedesktop/portal/desktop"
	portalSettings = "org.freedesktop.portal.Settings"
	schemeGroup    = "org.freedesktop.appearance"
	schemeKey      = "color-scheme"
	schemeDark     = 1
)

// followColourScheme passes the desktop's dark style on to GTK 3, which does not
// ask the portal by itself, and so to the page. It returns when ctx ends, or at
// once where there is no bus. The GTK theme then decides.
func followColourScheme(ctx context.Context, h *host) {
	conn, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return
	}
	defer conn.Close()
	if conn.Auth(nil) != nil || conn.Hello() != nil {
		return
	}
	changes := make(chan *dbus.Signal, 1)
	conn.Signal(changes)
	err = conn.AddMatchSignal(dbus.WithMatchInterface(portalSettings), dbus.WithMatchMember("SettingChanged"), dbus.WithMatchArg(0, schemeGroup))
	for open := err == nil; open; _, open = <-changes {
		var scheme uint32
		if conn.Object(portalName, portalPath).CallWithContext(ctx, portalSettings+".Read", 0, schemeGroup, schemeKey).Store(&scheme) != nil {
			continue
		}
		<-h.ready
		if scheme == schemeDark {
			C.prefer_dark(1)
		} else {
			C.prefer_dark(0)
		}
	}
}
