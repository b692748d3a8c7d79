package rulebook

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/settingswatch"
	"chaperone/settingswatch/zed"
)

// Sandbox reads and edits Zed's agent.sandbox_permissions.
type Sandbox struct {
	Book
	// Getenv gives the variables that move the tools' caches, and PATH.
	Getenv func(string) string
}

// SandboxView is what the settings open to every command.
type SandboxView struct {
	Sites   []SandboxEntry `json:"sites"`
	Folders []SandboxEntry `json:"folders"`
	// InForce joins the active layers.
	InForce engine.Sandbox `json:"in_force"`
	// Windows is true where no site can be listed, and QuietNTFS matters.
	Windows   bool `json:"windows"`
	QuietNTFS bool `json:"quiet_ntfs"`
	// Repair takes out the sites that make every command fail. It is nil if none does.
	Repair *SandboxEdit `json:"repair"`
}

// SandboxEntry is a site or a folder in one layer.
type SandboxEntry struct {
	// Text is the entry as it is written.
	Text   string `json:"text"`
	Layer  string `json:"layer"`
	Active bool   `json:"active"`
	// Warning says why it opens nothing, or more than it seems to.
	Warning string `json:"warning"`
}

func (s Sandbox) takesSites() bool { return s.Locations.OS != "windows" }

// View lists the entries of every layer.
func (s Sandbox) View() SandboxView {
	settings := s.Settings.Zed
	view := SandboxView{InForce: settings.Sandbox, Windows: !s.takesSites(), QuietNTFS: settings.QuietNTFS}
	var active []string
	for _, layer := range settings.Layers {
		for _, text := range layer.Sandbox.Hosts {
			entry := SandboxEntry{Text: text, Layer: layer.Name, Active: layer.Active}
			if _, ok := engine.SandboxHost(text); !ok {
				entry.Warning = "This is not the name of a site on the internet, so it opens nothing."
			}
			if view.Sites = append(view.Sites, entry); layer.Active {
				active = append(active, text)
			}
		}
		for _, text := range layer.Sandbox.WritePaths {
			entry := SandboxEntry{Text: text, Layer: layer.Name, Active: layer.Active}
			if layer.Active {
				entry.Warning = s.folderWarning(text)
			}
			view.Folders = append(view.Folders, entry)
		}
	}
	if len(settings.SandboxProblems(s.Locations.OS)) > 0 {
		view.Repair = &SandboxEdit{Remove: engine.Sandbox{Hosts: active}}
	}
	return view
}

func (s Sandbox) folderWarning(written string) string {
	folder, ok := zed.SandboxPath(written)
	switch {
	case !ok:
		return "This is not a full path, so it opens nothing."
	case s.refuseFolder(folder) != nil:
		return engine.Sentence(s.refuseFolder(folder).Error())
	case !IsFolder(folder) && s.Locations.OS == "linux":
		return "There is no such folder now, so it opens nothing."
	}
	return s.folderRisk(folder)
}

// siteOf reads a site as people type or paste it.
func siteOf(typed string) (string, error) {
	name := strings.Trim(typed, `"'<>`)
	if !strings.Contains(name, "://") {
		name = "https://" + name
	}
	address, err := url.Parse(name)
	if err != nil {
		return "", fmt.Errorf("%.60q is not the name of a site: write one such as example.com", typed)
	}
	host, ok := engine.SandboxHost(address.Hostname())
	switch {
	case !ok && strings.Contains(host, "*"):
		return "", errors.New("a * can stand only at the start, as in *.example.com")
	case !ok || strings.ContainsAny(host, `!"$&'()+;<=>`):
		return "", fmt.Errorf("%.60q cannot be listed: Zed takes only names such as example.com, not numeric addresses or this computer", typed)
	case host[0] == '*' && strings.Count(host, ".") < 2:
		return "", fmt.Errorf("%s would cover a large part of the internet: name a site, as in *.example.com", host)
	}
	return host, nil
}

// refuseFolder fails for a folder in which a command could change the rules that hold it.
func (s Sandbox) refuseFolder(folder string) error {
	if s.within(s.Locations.Home, folder) {
		return errors.New("this covers all your files, so the sandbox would protect none of them")
	}
	machine := s.Locations.Machine()
	if slices.ContainsFunc(slices.Concat(machine.OwnState, machine.ZedDirs), func(own string) bool { return s.overlap(own, folder) }) {
		return errors.New("this covers Zed's or Chaperone's settings, so a command could change its own rules")
	}
	return nil
}

// loginsAndPrograms lie in the home folder. What is written there runs, or signs in, outside any sandbox.
var loginsAndPrograms = strings.Fields(`.ssh .gnupg .aws .azure .kube .docker .config bin .local/bin go/bin .cargo/bin .cargo/credentials.toml
	.rustup .nvm .pyenv .bun/bin .yarn/bin .m2/settings.xml .gradle/gradle.properties .gradle/init.d .nuget/NuGet .gem/credentials
	.bundle/config .composer/auth.json Library/LaunchAgents Library/Keychains`)

// folderRisk says what else a folder opens, if that is something to think about.
func (s Sandbox) folderRisk(folder string) string {
	inHome := func(name string) bool { return s.overlap(filepath.Join(s.Locations.Home, name), folder) }
	onPath := func(programs string) bool { return filepath.IsAbs(programs) && s.within(programs, folder) }
	if slices.ContainsFunc(loginsAndPrograms, inHome) || slices.ContainsFunc(filepath.SplitList(s.Getenv("PATH")), onPath) {
		return "This holds programs or logins. A command could leave something there that later runs outside the sandbox."
	}
	config := s.Settings.Policy
	for _, place := range slices.Concat(config.Checkouts, config.ArtifactStores, config.Secrets) {
		if place = Expand(s.Locations.Home, place); filepath.IsAbs(place) && s.overlap(place, folder) {
			return "This covers one of your protected places. A script could change it without Chaperone seeing that."
		}
	}
	return ""
}

func (s Sandbox) overlap(a, b string) bool { return s.within(a, b) || s.within(b, a) }

// within also compares the paths with their links followed, as Zed does.
func (s Sandbox) within(path, folder string) bool {
	spell := func(path string) string {
		if s.Locations.OS != "linux" {
			path = strings.ToLower(path)
		}
		return filepath.ToSlash(path)
	}
	return effect.Within(spell(path), spell(folder)) || effect.Within(spell(settingswatch.ResolveExisting(path)), spell(settingswatch.ResolveExisting(folder)))
}
