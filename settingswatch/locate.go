package settingswatch

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"chaperone/engine"
	"chaperone/settingswatch/zed"
)

// ZedDirEnv names the variable that overrides where Zed's settings are looked
// for, as is needed for a Zed that runs with --user-data-dir.
const ZedDirEnv = "CHAPERONE_ZED_DIR"

// Locations says where Zed's and Chaperone's files are. They need not exist.
type Locations struct {
	// OS is a value of runtime.GOOS.
	OS   string
	Home string
	// Temp lists the folders for scratch files.
	Temp []string

	// ZedDir holds zed.Settings (settings.json) and ZedGlobal (global_settings.json).
	ZedDir, ZedSettings, ZedGlobal string
	// ZedData is where Zed keeps the agents that it installs.
	ZedData string
	// OtherZedDirs are the settings folders of other kinds of installation, which are not read.
	OtherZedDirs []string

	Policy string
	// DataDir holds Database and Lock. Whoever writes there first makes it, with mode 0700.
	DataDir, Database, Lock string
	// Socket lies in a folder of Chaperone's own.
	Socket string
}

// Locate finds the files for the current user.
func Locate() (Locations, error) { return LocateOn(runtime.GOOS, os.Getenv) }

// LocateIn gives the locations for a user with that home folder and no other environment.
func LocateIn(home string) Locations {
	return locate(runtime.GOOS, home, func(string) string { return "" })
}

// LocateOn finds the files as on the given system with the given environment.
func LocateOn(goos string, getenv func(string) string) (Locations, error) {
	variable := "HOME"
	if goos == "windows" {
		variable = "USERPROFILE"
	}
	if !filepath.IsAbs(getenv(variable)) {
		return Locations{}, errors.New("the home folder is unknown: set " + variable + " to its full path")
	}
	return locate(goos, filepath.Clean(getenv(variable)), getenv), nil
}

// zedInstall is where one kind of installation keeps its settings and its data.
type zedInstall struct{ config, data string }

func locate(goos, home string, getenv func(string) string) Locations {
	// A relative value is ignored, as the XDG specification asks.
	folder := func(variable string, fallback ...string) string {
		if value := getenv(variable); filepath.IsAbs(value) {
			return filepath.Clean(value)
		}
		if len(fallback) == 0 {
			return ""
		}
		return filepath.Join(home, filepath.Join(fallback...))
	}
	l := Locations{OS: goos, Home: home}
	var installs []zedInstall
	var configDir, socketDir string
	switch goos {
	case "windows":
		roaming, local := folder("APPDATA", "AppData", "Roaming"), folder("LOCALAPPDATA", "AppData", "Local")
		installs = []zedInstall{{filepath.Join(roaming, "Zed"), filepath.Join(local, "Zed")}}
		configDir, l.DataDir = filepath.Join(roaming, "Chaperone"), filepath.Join(local, "Chaperone")
		l.Temp = []string{folder("TEMP", "AppData", "Local", "Temp"), folder("TMP")}
	case "darwin":
		support := filepath.Join(home, "Library", "Application Support")
		installs = []zedInstall{{filepath.Join(home, ".config", "zed"), filepath.Join(support, "Zed")}}
		// Watching a folder here opens every file in it, and closing one would drop the database's locks.
		configDir, l.DataDir = filepath.Join(support, "Chaperone"), filepath.Join(support, "Chaperone", "data")
		l.Temp = []string{folder("TMPDIR"), "/tmp", "/var/tmp"}
	default:
		config, data := folder("XDG_CONFIG_HOME", ".config"), folder("XDG_DATA_HOME", ".local", "share")
		installs = []zedInstall{{filepath.Join(config, "zed"), filepath.Join(data, "zed")}}
		if flatpak := folder("FLATPAK_XDG_CONFIG_HOME"); flatpak != "" {
			flatpakData := folder("FLATPAK_XDG_DATA_HOME", ".var", "app", "dev.zed.Zed", "data")
			installs = slices.Insert(installs, 0, zedInstall{filepath.Join(flatpak, "zed"), filepath.Join(flatpakData, "zed")})
		}
		for _, id := range []string{"dev.zed.Zed", "dev.zed.Zed-Preview"} {
			app := filepath.Join(home, ".var", "app", id)
			installs = append(installs, zedInstall{filepath.Join(app, "config", "zed"), filepath.Join(app, "data", "zed")})
		}
		configDir, l.DataDir = filepath.Join(config, "chaperone"), filepath.Join(data, "chaperone")
		if run := folder("XDG_RUNTIME_DIR"); run != "" {
			socketDir = filepath.Join(run, "chaperone")
		}
		l.Temp = []string{folder("TMPDIR"), "/tmp", "/var/tmp"}
	}
	l.Temp = slices.DeleteFunc(l.Temp, func(dir string) bool { return dir == "" })

	used := inUse(installs)
	if dir := folder(ZedDirEnv); dir != "" {
		used.config = dir
		if filepath.Base(dir) == "config" { // the layout under --user-data-dir
			used.data = filepath.Dir(dir)
		}
	}
	l.ZedDir, l.ZedData = used.config, used.data
	l.ZedSettings, l.ZedGlobal = filepath.Join(l.ZedDir, zed.SettingsName), filepath.Join(l.ZedDir, zed.GlobalName)
	for _, other := range installs {
		if other.config != l.ZedDir && !slices.Contains(l.OtherZedDirs, other.config) {
			l.OtherZedDirs = append(l.OtherZedDirs, other.config)
		}
	}

	if socketDir == "" {
		socketDir = l.DataDir
	}
	l.Policy = filepath.Join(configDir, "policy.json")
	l.Database, l.Lock = filepath.Join(l.DataDir, "history.db"), filepath.Join(l.DataDir, "service.lock")
	l.Socket = filepath.Join(socketDir, "chaperone.sock")
	return l
}

// inUse picks the first installation with a settings file, else the first with a folder.
func inUse(installs []zedInstall) zedInstall {
	for _, name := range []string{zed.SettingsName, "."} {
		for _, install := range installs {
			if exists(filepath.Join(install.config, name)) {
				return install
			}
		}
	}
	return installs[0]
}

// ZedFound reports whether Zed has run for this user.
func (l Locations) ZedFound() bool { return exists(l.ZedSettings) || exists(l.ZedData) }

// Machine gives the locations as the engine needs them. Each path that leads
// through a symlink is listed with its target as well.
func (l Locations) Machine() engine.Machine {
	zedDirs := append([]string{l.ZedDir}, l.OtherZedDirs...)
	own := []string{filepath.Dir(l.Policy), l.Policy, l.DataDir, filepath.Dir(l.Socket)}
	for _, dir := range zedDirs {
		own = append(own, filepath.Join(dir, zed.GlobalName))
	}
	// A settings file that is kept among dotfiles steers Zed from there.
	if target := Resolve(l.ZedSettings); filepath.Dir(target) != Resolve(l.ZedDir) {
		zedDirs = append(zedDirs, target)
	}
	return engine.Machine{
		OS: l.OS, Home: filepath.ToSlash(l.Home),
		Temp: withTargets(l.Temp), ZedDirs: withTargets(zedDirs), OwnState: withTargets(own),
	}
}

func withTargets(paths []string) (all []string) {
	for _, path := range paths {
		for _, spelling := range []string{filepath.ToSlash(path), filepath.ToSlash(Resolve(path))} {
			if filepath.IsAbs(path) && !slices.Contains(all, spelling) {
				all = append(all, spelling)
			}
		}
	}
	return all
}
