package connect

import (
	"os"
	"path/filepath"
	"strings"

	"chaperone/engine"
	"chaperone/settingswatch/proxy"
	"chaperone/settingswatch/reload"
	"chaperone/settingswatch/zed"
)

// environment looks up a variable, as [os.LookupEnv] does.
type environment func(name string) (string, bool)

// overridesServer reports whether Zed would ignore the server_url in its settings.
func (e environment) overridesServer() bool {
	_, set := e("ZED_SERVER_URL")
	return set
}

// obstacleTo finds what, in one of Zed's environments, keeps the provider's requests from going straight to the gateway.
func (s *Store) obstacleTo(p zed.Provider, settings zed.Settings, environments []environment) *engine.Problem {
	for _, lookup := range environments {
		if p.Hosted() && lookup.overridesServer() {
			return &engine.Problem{
				Message: "Zed runs with the variable ZED_SERVER_URL, which overrides the address in its settings.",
				Fix:     "Move that address to server_url in Zed's settings, remove the variable, and restart Zed.",
			}
		}
		if chosen := proxy.Choose(settings.Proxy, lookup); chosen.GetsLoopback() {
			return proxyObstacle(chosen, s.locations.OS)
		}
	}
	return nil
}

// proxyObstacle has no mend in Zed's settings to offer, as they hold no exceptions to a proxy.
func proxyObstacle(p proxy.Proxy, goos string) *engine.Problem {
	source, remove := "the variable "+p.Source, ""
	if p.Source == proxy.Setting {
		source, remove = `its "proxy" setting`, " Or remove that setting and restart Zed."
	}
	except := strings.Trim(p.Except+",127.0.0.1", ", ")
	how := "Add the line `export NO_PROXY=\"" + except + "\"` to ~/.profile, then log out and in again."
	switch goos {
	case "darwin":
		how = "Run `launchctl setenv NO_PROXY \"" + except + "\"`, which lasts until you log out, and add the line `export NO_PROXY=\"" + except +
			"\"` to ~/.zprofile. Then restart Zed and Chaperone."
	case "windows":
		how = "Run `setx NO_PROXY \"" + except + "\"`, then restart Zed and Chaperone from the Start menu."
	}
	return &engine.Problem{
		Message: "Zed takes a proxy from " + source + ". That proxy would get its requests for Chaperone unencrypted, with your key and your code in them.",
		Fix:     "Exempt this computer from the proxy. " + how + remove,
	}
}

// zedEnvironments returns the environments in which this user's Zed may have chosen its proxy. Only Linux shows
// the one that a running Zed started with. Zed lays the login shell's variables over that while it starts, before
// or after it chooses, so both count. Chaperone's own stands in for the shell's, and for one that cannot be read.
func (s *Store) zedEnvironments() (all []environment) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		folder := filepath.Join("/proc", process.Name())
		if name, _ := os.ReadFile(filepath.Join(folder, "comm")); !reload.IsZed(string(name)) {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(folder, "environ")) // another user's cannot be read
		variables := strings.Split(string(text), "\x00")
		lookup := func(name string) (string, bool) {
			for _, variable := range variables {
				if value, ok := strings.CutPrefix(variable, name+"="); ok {
					return value, true
				}
			}
			return "", false
		}
		if home, _ := lookup("HOME"); filepath.Clean(home) == s.locations.Home {
			all = append(all, lookup, func(name string) (string, bool) {
				if value, set := os.LookupEnv(name); set {
					return value, true
				}
				return lookup(name)
			})
		}
	}
	if len(all) == 0 {
		return []environment{os.LookupEnv}
	}
	return all
}
