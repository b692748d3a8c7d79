// Package frontend holds the window's built pages.
package frontend

import (
	"embed"
	"io/fs"
)

// Until "npm run build" has run, dist holds only a placeholder, which lets
// every Go tool work without npm.
//
//go:embed all:dist
var built embed.FS

// Assets returns the pages, with index.html at the root.
func Assets() fs.FS {
	pages, _ := fs.Sub(built, "dist") // fails only for an invalid name
	return pages
}
