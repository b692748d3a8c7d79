package service

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"chaperone/app/logbook"
	"chaperone/app/setup/doctor"
	"chaperone/engine"
	"chaperone/engine/mask"
	"chaperone/engine/printable"
	"chaperone/engine/zedrules"
)

// Diagnostics holds this many of the log's routine lines, and as many of the others.
const diagnosedLines = 100

// Diagnostics returns text for a bug report: versions, the doctor's findings and
// the end of the log. It holds no call, message or credential, and neither the
// home folder nor the gateway's secret. Like the doctor, it sends the reviewer one made-up case.
func (s *Service) Diagnostics(ctx context.Context) string {
	var out strings.Builder
	zed := "not seen yet"
	if editor := s.Gate.Editor(); editor.Version != (zedrules.Version{}) {
		zed = fmt.Sprintf("%d.%d, sandboxed: %t", editor.Version.Major, editor.Version.Minor, editor.Sandboxed)
	}
	fmt.Fprintf(&out, "Chaperone %s\nSystem: %s/%s, %s\nZed: %s\n\nFindings\n", s.options.Version, runtime.GOOS, runtime.GOARCH, runtime.Version(), zed)

	// A reviewer's server may quote the call in its error. The log has the cause.
	troubles := []string{s.Reviewer.Trouble()}
	findings := doctor.Examine(ctx, doctor.Options{Locations: s.Locations, Version: s.options.Version})
	troubles = append(troubles, s.Reviewer.Trouble())
	for _, f := range findings {
		if slices.Contains(troubles, f.Message) {
			f.Message = "The reviewer is failing."
		}
		fmt.Fprintf(&out, "%-5s %s: %s\n", f.Level, f.Topic, printable.Line(s.anonymous(f.Error())))
	}
	fmt.Fprintf(&out, "\nLog\n%s\n", strings.Join(logbook.Tail(s.Locations.DataDir, diagnosedLines, diagnosedLines), "\n"))
	return out.String()
}

// anonymous hides the gateway's secret, other credentials and the home folder.
func (s *Service) anonymous(text string) string {
	if secret := s.Connections.Secret(); secret != "" {
		text = strings.ReplaceAll(text, secret, mask.Hidden)
	}
	home := s.Locations.Home
	return strings.NewReplacer(filepath.ToSlash(home), "~", filepath.FromSlash(home), "~").Replace(mask.Text(text))
}

// logProblems logs the problems that are new, and how many there are now.
func logProblems(before, now []engine.Problem) {
	for _, problem := range now {
		if !slices.ContainsFunc(before, func(old engine.Problem) bool { return old.Error() == problem.Error() }) {
			slog.Warn("a problem appeared", "problem", problem, "broken", problem.Broken)
		}
	}
	slog.Info("the problems changed", "count", len(now))
}
