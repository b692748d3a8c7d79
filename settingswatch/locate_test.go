package settingswatch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/settingswatch/zed"
)

func TestLocateOn(t *testing.T) {
	const flatpak = ".var/app/dev.zed.Zed/config/zed"
	for _, c := range []struct {
		name, goos, env, files string
		// want holds Zed's folder, the policy, the data folder and the socket's.
		want string
	}{
		{"Linux", "linux", "", "", ".config/zed|.config/chaperone/policy.json|.local/share/chaperone|.local/share/chaperone"},
		{"XDG", "linux", "XDG_CONFIG_HOME=~/c XDG_DATA_HOME=~/d XDG_RUNTIME_DIR=~/r", "", "c/zed|c/chaperone/policy.json|d/chaperone|r/chaperone"},
		{"relative XDG", "freebsd", "XDG_CONFIG_HOME=c", "", ".config/zed|.config/chaperone/"},
		{"Flatpak", "linux", "", flatpak + "/settings.json .config/zed/keymap.json", flatpak + "|.config/chaperone/"},
		{"fresh Flatpak", "linux", "", flatpak + "/keymap.json", flatpak + "|"},
		{"both", "linux", "", flatpak + "/settings.json .config/zed/settings.json", ".config/zed|"},
		{"inside Flatpak", "linux", "FLATPAK_XDG_CONFIG_HOME=~/f", "f/zed/settings.json .config/zed/settings.json", "f/zed|"},
		{"chosen", "linux", ZedDirEnv + "=~/z/config", ".config/zed/settings.json", "z/config|"},
		{"macOS", "darwin", "XDG_CONFIG_HOME=~/c", "", ".config/zed|Library/Application Support/Chaperone/policy.json|Library/Application Support/Chaperone/data|"},
		{"Windows", "windows", "APPDATA=~/R LOCALAPPDATA=~/L", "", "R/Zed|R/Chaperone/policy.json|L/Chaperone|L/Chaperone"},
		{"bare Windows", "windows", "", "", "AppData/Roaming/Zed|"},
	} {
		dir := t.TempDir()
		env := map[string]string{"HOME": dir, "USERPROFILE": dir}
		for pair := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = strings.Replace(value, "~", dir, 1)
		}
		for file := range strings.FieldsSeq(c.files) {
			save(t, filepath.Join(dir, file), "{}")
		}
		l, err := LocateOn(c.goos, func(name string) string { return env[name] })
		check(t, err)
		got := strings.Join([]string{l.ZedDir, l.Policy, l.DataDir, filepath.Dir(l.Socket)}, "|")
		if got = filepath.ToSlash(strings.ReplaceAll(got, dir+string(filepath.Separator), "")); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
	if _, err := LocateOn("linux", func(string) string { return "" }); err == nil {
		t.Error("found files without a home folder")
	}
}

func TestMachineListsTheTargetsOfSymlinks(t *testing.T) {
	l := home(t)
	dotfiles := filepath.Join(Resolve(l.Home), "dotfiles")
	for _, path := range []string{l.Policy, l.ZedSettings, l.ZedGlobal} {
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.Symlink(filepath.Join(dotfiles, filepath.Base(path)), path))
	}
	m := l.Machine()
	for name, list := range map[string][]string{"policy.json": m.OwnState, zed.GlobalName: m.OwnState, zed.SettingsName: m.ZedDirs} {
		if !slices.Contains(list, filepath.ToSlash(filepath.Join(dotfiles, name))) {
			t.Errorf("the target of %s is not in %q", name, list)
		}
	}
}
