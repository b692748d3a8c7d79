package port

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/settingswatch"
)

const (
	socketUnit  = "chaperone-gateway.socket"
	serviceUnit = "chaperone-gateway.service"
)

// systemd is the user's own instance. The units lie in the data folder, where no agent may
// change them, and systemd links to them from whichever folder it reads.
type systemd struct{ at settingswatch.Locations }

func (s systemd) path(unit string) string { return filepath.Join(s.at.DataDir, "systemd", unit) }

func (s systemd) entry() string { return s.path(socketUnit) }

func systemctl(ctx context.Context, args ...string) error {
	_, err := run(ctx, "systemctl", append([]string{"--user"}, args...)...)
	return err
}

func (s systemd) serves(ctx context.Context) bool {
	runtime := os.Getenv("XDG_RUNTIME_DIR")
	if _, err := os.Stat(filepath.Join(runtime, "systemd", "private")); err != nil || filepath.Dir(s.at.Socket) != filepath.Join(runtime, "chaperone") {
		return false
	}
	variables, _ := run(ctx, "systemctl", "--user", "show-environment")
	return slices.Contains(strings.Split(variables, "\n"), "HOME="+s.at.Home)
}

func (systemd) listens(ctx context.Context) bool {
	return systemctl(ctx, "is-active", socketUnit) == nil
}

func (s systemd) hold(ctx context.Context, program string, port int) error {
	socket, service := socketText(program, port), serviceText(program, s.at)
	// A socket that listens does not take up a new port.
	if old, err := os.ReadFile(s.entry()); err == nil && !strings.Contains(string(old), listenLine(port)) {
		if err := systemctl(ctx, "stop", socketUnit, serviceUnit); err != nil {
			return err
		}
	}
	if differs(s.path(socketUnit), socket) || differs(s.path(serviceUnit), service) {
		err := errors.Join(settingswatch.WritePrivate(s.path(socketUnit), []byte(socket)), settingswatch.WritePrivate(s.path(serviceUnit), []byte(service)))
		if err == nil {
			err = systemctl(ctx, "link", "--no-reload", s.path(serviceUnit))
		}
		if err != nil {
			// Units of these names may be another installation's, which must not be disabled.
			return errors.Join(err, os.RemoveAll(filepath.Dir(s.entry())))
		}
		if err := systemctl(ctx, "enable", s.path(socketUnit)); err != nil {
			return err
		}
	}
	return systemctl(ctx, "start", socketUnit)
}

func (s systemd) release(ctx context.Context) error {
	var err error
	// The keeper may be the caller, so it is stopped last, and not waited for.
	if s.serves(ctx) {
		err = errors.Join(systemctl(ctx, "stop", socketUnit), systemctl(ctx, "disable", socketUnit, serviceUnit))
		defer func() { _ = systemctl(ctx, "stop", "--no-block", serviceUnit) }() // it is unknown unless it runs
	}
	return errors.Join(err, os.RemoveAll(filepath.Dir(s.entry())))
}

var (
	// A unit's values expand specifiers, and those in quotes take C's escapes as well.
	escapeSpecifiers = strings.NewReplacer("%", "%%")
	escapeQuoted     = strings.NewReplacer("%", "%%", `\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// unitHead has systemd skip a unit once the program is removed.
func unitHead(description, program string) string {
	return "[Unit]\nDescription=" + description + "\nConditionFileIsExecutable=" + escapeSpecifiers.Replace(program) + "\n"
}

func listenLine(port int) string { return fmt.Sprintf("ListenStream=127.0.0.1:%d\n", port) }

func socketText(program string, port int) string {
	return unitHead("Chaperone's gateway for Zed", program) + "\n[Socket]\n" + listenLine(port) + "\n[Install]\nWantedBy=sockets.target\n"
}

func serviceText(program string, at settingswatch.Locations) string {
	// systemd lacks what only the desktop session sets, and the service must find the same files.
	var variables strings.Builder
	variables.WriteString("Environment=")
	fmt.Fprintf(&variables, `"XDG_CONFIG_HOME=%s" `, escapeQuoted.Replace(filepath.Dir(filepath.Dir(at.Policy))))
	fmt.Fprintf(&variables, `"XDG_DATA_HOME=%s"`, escapeQuoted.Replace(filepath.Dir(at.DataDir)))
	if dir := os.Getenv(settingswatch.ZedDirEnv); dir != "" {
		fmt.Fprintf(&variables, ` "%s=%s"`, settingswatch.ZedDirEnv, escapeQuoted.Replace(dir))
	}
	return unitHead("Chaperone", program) + `# At a limit on starts, systemd would give the port up.
StartLimitIntervalSec=0

[Service]
ExecStart="` + escapeQuoted.Replace(program) + `" serve --` + WindowFlag + `
` + variables.String() + `
Restart=on-failure
RestartSec=1
# The window may be using the same socket.
NonBlocking=true
# A window that this has started outlives it.
KillMode=process
`
}
