// Package webkit tests, measures and photographs the production window on Linux,
// through WebKit's WebDriver. It needs the build tag "real", and uses the rig of
// package e2e.
package webkit
