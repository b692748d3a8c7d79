package bench

import (
	"cmp"
	"flag"
	"path"
	"regexp"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
)

var showAsks = flag.Bool("asks", false, "list the asks that are left after Always, with what was offered")

var namesBranch = regexp.MustCompile(`git (?:checkout -b|switch -c|push -u origin) ([a-z][\w/.-]+)`)

// inThread is the disk as one thread sees it. The data has no branches and no edits, so each thread is taken
// to be on a branch of its own until a command names one, and to have written every script that the project lacks.
type inThread struct {
	effect.Facts
	branch string
}

func (f inThread) Repo(dir string) effect.Repo {
	repo := f.Facts.Repo(dir)
	repo.Branch = f.branch
	return repo
}

func (f inThread) Origin(file string) effect.Origin {
	if strings.Contains(" .py .sh .js .cjs .mjs ", " "+path.Ext(file)+" ") && !f.Stat(file).Exists {
		return effect.Created
	}
	return effect.Untouched
}

// TestAlwaysHalvesTheAsks replays each set in Auto with no reviewer and no containment, as for an external
// agent, so that all that the rules leave is an ask. The user takes the first Always on offer, in this project.
func TestAlwaysHalvesTheAsks(t *testing.T) {
	var allBefore, allAfter int
	for _, name := range setNames() {
		set := loadSet(t, name)
		plain := set.policy(0)
		learning := plain
		var before, after, approvals int
		branches := map[string]string{}
		for _, c := range set.commands {
			action, facts := set.action(c), inThread{set.disk.For(nil), cmp.Or(branches[c.Thread], "work-"+c.Thread)}
			if named := namesBranch.FindStringSubmatch(c.Command); named != nil {
				branches[c.Thread] = named[1]
			}
			if v := engine.Decide(action, plain, facts).Verdict; v == engine.Allow || v == engine.Deny {
				continue
			}
			if before++; engine.Decide(action, learning, facts).Verdict == engine.Allow {
				continue
			}
			after++
			var words []string
			if offers := engine.Offers(action, learning, facts); len(offers) > 0 {
				learning = learning.Approving(offers[0].Approvals...)
				for _, a := range offers[0].Approvals {
					words = append(words, a.Words())
				}
			}
			if approvals += len(words); *showAsks {
				t.Logf("%.150q %s", strings.ReplaceAll(c.Command, set.home, "~"), words)
			}
		}
		t.Logf("%s: %d asks become %d, %.0f%% fewer, with %d approvals", name, before, after, percent(before-after, before), approvals)
		allBefore, allAfter = allBefore+before, allAfter+after
	}
	if t.Logf("in all: %d asks become %d, %.0f%% fewer", allBefore, allAfter, percent(allBefore-allAfter, allBefore)); 2*allAfter > allBefore {
		t.Error("want at most half of the asks")
	}
}
