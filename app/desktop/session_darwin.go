//go:build desktop

package desktop

/*
#cgo LDFLAGS: -framework Cocoa
void chaperoneFollowSession(void);
*/
import "C"

// onReopen and onSessionEnd are set before Cocoa's loop starts. A C function can carry no closure.
var onReopen, onSessionEnd func()

// followSession calls reopen for a click on the Dock's icon, and end just before the process
// ends with the user's session. Wails ignores the first, and would cancel the second.
func followSession(reopen, end func()) {
	onReopen, onSessionEnd = reopen, end
	C.chaperoneFollowSession()
}

//export chaperoneReopened
func chaperoneReopened() { go onReopen() }

//export chaperoneSessionEnded
func chaperoneSessionEnded() { onSessionEnd() }
