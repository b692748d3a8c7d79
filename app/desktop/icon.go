//go:build desktop

package desktop

import _ "embed"

// icon is build/appicon.png at 64 by 64 pixels.
//
//go:embed icon.png
var icon []byte
