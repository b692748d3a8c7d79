package facts

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"chaperone/engine/mask"
)

// Commit is a commit as a person is shown it.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
}

// Commits lists those that were made in a folder's working tree between two times, to the second, oldest
// first. It reads the last 2,000 moves of HEAD, so it covers every branch and nothing that was only pulled.
func Commits(dir string, since, until time.Time) (commits []Commit) {
	moves := git(dir, "log", "--walk-reflogs", "--no-show-signature", "--no-color", "-z", "-n2000", "--date=unix", "--format=%h%n%gd%n%gs%n%s", "HEAD", "--")
	for _, move := range slices.Backward(moves.records()) {
		fields := strings.SplitN(move, "\n", 4)
		if len(fields) < 4 {
			continue
		}
		at, _ := strconv.ParseInt(strings.Trim(fields[1], "HEAD@{}"), 10, 64)
		how, _, _ := strings.Cut(fields[2], ":")
		made := strings.HasPrefix(how, "commit") || how == "revert" || how == "cherry-pick" || strings.Contains(fields[2], ": Merge made by")
		if made && at >= since.Unix() && at <= until.Unix() {
			commits = append(commits, Commit{fields[0], mask.Text(fields[3])})
		}
	}
	return commits
}
