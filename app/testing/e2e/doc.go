// Package e2e runs Chaperone's programs with a real Zed, X server and
// notification daemon, in a scratch home and a network that has only loopback.
// Only the models are scripted.
//
// The rig needs Linux. Zed and the tests also need the build tag "real"; `make test-real`
// installs what they need and runs them. These variables steer them:
//
//	CHAPERONE_TOOLS   where build/tools installed Zed; ~/.cache/chaperone-tools if unset
//	CHAPERONE_BIN     a folder with chaperone and chaperone-desktop; if unset, they are built
//	CHAPERONE_SHOTS   a folder for screenshots; if unset, none are taken
package e2e
