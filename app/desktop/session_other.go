//go:build desktop && !darwin

package desktop

// followSession has nothing to do here. A Linux session ends with a signal or the display. On
// Windows, Wails leaves WM_QUERYENDSESSION to the default, which agrees, and the process is then ended.
func followSession(_, _ func()) {}
