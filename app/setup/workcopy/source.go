package workcopy

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// sourceNote is the file, beside a copy's HEAD, that names the branch which the copy was made from.
const sourceNote = "chaperone-source"

func (c checkout) notedSource() string {
	noted, _ := os.ReadFile(filepath.Join(c.state, sourceNote))
	return string(noted)
}

// source gives the branch that a copy came from, or "" if that is not certain. For a copy without a note, or whose
// source was renamed, git's logs tell which branch the original was on when the copy was made.
func (p project) source(ctx context.Context, c checkout, ownBranch string) string {
	known := p.others(ownBranch)
	if noted := c.notedSource(); slices.Contains(p.branches, noted) {
		return onlyOf(known, []string{noted})
	}
	log := c.moves(ctx, "HEAD")
	if len(log) == 0 {
		return ""
	}
	made := log[len(log)-1]
	if own := c.moves(ctx, "refs/heads/"+ownBranch); len(own) > 0 {
		first := own[len(own)-1]
		named, created := strings.CutPrefix(first.why, "branch: Created from ")
		if created && named != "HEAD" && first.time <= made.time {
			return onlyOf(known, []string{strings.TrimPrefix(named, "refs/heads/")})
		}
	}
	// Times are in seconds, so several moves may fit.
	var fitting []string
	branch, until := p.trees[0].branch, int64(math.MaxInt64)
	for _, m := range p.original.moves(ctx, "HEAD") {
		if m.commit == made.commit && m.time <= made.time && made.time <= until {
			fitting = append(fitting, branch)
		}
		branch, until = cmp.Or(m.left(), branch), m.time
	}
	return onlyOf(known, fitting)
}

// onlyOf gives the one branch that all the guesses name, if it is known.
func onlyOf(known, guesses []string) string {
	if guesses = slices.Compact(guesses); len(guesses) == 1 && slices.Contains(known, guesses[0]) {
		return guesses[0]
	}
	return ""
}

// move is an entry of a reference's log.
type move struct {
	commit, why string
	time        int64
}

// left gives the branch or the commit that a switch moved away from, and "" for any other move.
func (m move) left() string {
	if rest, switched := strings.CutPrefix(m.why, "checkout: moving from "); switched {
		from, _, _ := strings.Cut(rest, " ")
		return from
	}
	return ""
}

// moves gives the latest first, and none if there is no log.
func (c checkout) moves(ctx context.Context, ref string) (moves []move) {
	log, _ := c.git(ctx, "log", "--walk-reflogs", "--date=unix", "--format=%H %gd %gs", ref, "--")
	for _, line := range lines(log) {
		commit, rest, _ := strings.Cut(line, " ")
		selector, why, _ := strings.Cut(rest, " ")
		time, _ := strconv.ParseInt(strings.TrimSuffix(selector[strings.LastIndex(selector, "{")+1:], "}"), 10, 64)
		moves = append(moves, move{commit, why, time})
	}
	return moves
}
