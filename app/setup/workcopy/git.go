package workcopy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

var errNoGit = errors.New("git is not installed: install it, then try again")

// git runs git in dir, and returns its output less the final line break. A
// failure carries git's own words.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	// Looking must neither take the index's lock from the user nor start a repository's file monitor.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	// These would point git at another repository than dir's.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE" || name == "GIT_COMMON_DIR"
	}), "GIT_TERMINAL_PROMPT=0", "LANGUAGE=en")
	hideConsole(cmd)
	var complaint strings.Builder
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errNoGit
	case err != nil:
		return "", fmt.Errorf("git says: %s", cmp.Or(strings.TrimPrefix(strings.TrimSpace(complaint.String()), "fatal: "), err.Error()))
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}
