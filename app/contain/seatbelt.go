package contain

import (
	"fmt"
	"strings"

	"chaperone/engine/effect"
)

// seatbeltProfile gives the rules for macOS's sandbox-exec, and the paths that they refer
// to as parameters, so that no path is ever read as a rule. Of two rules the later wins.
func seatbeltProfile(level effect.Containment, l layout) (profile string, params []string) {
	var rules strings.Builder
	rule := func(text, filter, path string) {
		fmt.Fprintf(&rules, "(%s (%s (param \"P%d\")))\n", text, filter, len(params))
		params = append(params, fmt.Sprintf("P%d=%s", len(params), path))
	}
	// Other programs would act for the command from outside: by Apple events, `open`, launchd or the preferences daemon.
	rules.WriteString(`(version 1)
(allow default)
(deny appleevent-send lsopen job-creation user-preference-write)
(deny signal)
(allow signal (target same-sandbox))
(deny file-write*)
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
`)
	if level == effect.Tight {
		// There is one loopback, so a command's own server cannot be told from the host's.
		rules.WriteString(`(deny network*)
(deny mach-lookup)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.opendirectoryd.membership"
  "com.apple.bsd.dirhelper" "com.apple.system.logger" "com.apple.logd" "com.apple.system.notification_center"))
`)
	}
	for _, p := range l.places {
		switch p.access {
		case writable:
			rule("allow file-read* file-write*", "subpath", p.path)
		case hidden:
			// The way to a work copy may lead through a hidden checkout, so names and sizes stay readable.
			rule("deny file-read* file-write*", "subpath", p.path)
			rule("allow file-read-metadata", "subpath", p.path)
			rule("deny network-outbound", "subpath", p.path)
		case readOnly, throwAway, blank:
			rule("allow file-read*", "subpath", p.path)
			rule("deny file-write*", "subpath", p.path)
		}
	}
	for _, dir := range l.pins {
		rule("deny file-write-unlink", "literal", dir)
	}
	for _, link := range l.links {
		rule("deny file-write*", "literal", link)
	}
	return rules.String(), params
}
