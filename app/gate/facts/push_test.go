package facts_test

import (
	"slices"
	"strings"
	"testing"

	"chaperone/engine/effect"
)

// Real git is the oracle: each push goes to scratch repositories, and the decision must have named what changed there.
func TestAPushIsDescribedAsGitsSettingsSendIt(t *testing.T) {
	for _, r := range []struct{ settings, command, remote, branch string }{
		{"", "git push origin feature", "origin", "feature"},
		{"push.default=upstream branch.feature.remote=origin branch.feature.merge=refs/heads/main", "git push", "origin", "main"},
		{"push.default=upstream branch.feature.remote=origin branch.feature.merge=refs/heads/main", "git push origin feature", "origin", "main"},
		{"push.default=upstream branch.feature.remote=origin branch.feature.merge=refs/heads/main", "git push origin HEAD", "origin", "feature"},
		{"push.default=current remote.pushDefault=fork", "git push", "fork", "feature"},
		{"push.default=current remote.pushDefault=origin branch.feature.pushRemote=fork", "git push", "fork", "feature"},
		{"remote.origin.push=HEAD:refs/heads/live", "git push", "origin", "live"},
		{"remote.origin.push=refs/heads/feature:refs/heads/live", "git push origin feature", "origin", "live"},
	} {
		p := newProject(t)
		p.git("checkout", "-qb", "feature")
		for _, remote := range []string{"origin", "fork"} {
			p.git("init", "-q", "--bare", "../"+remote)
			p.git("remote", "add", remote, "../"+remote)
		}
		for setting := range strings.FieldsSeq(r.settings) {
			key, value, _ := strings.Cut(setting, "=")
			p.git("config", key, value)
		}
		d := p.decide("auto", r.command)
		p.git(strings.Fields(r.command)[1:]...)
		if got := git(t, p.dir+"/../"+r.remote, "branch", "--format=%(refname:short)"); got != r.branch {
			t.Fatalf("%s with %s: git pushed %q", r.command, r.settings, got)
		}
		if part := d.Parts[0]; !slices.Contains(part.Aliases, "git push "+r.remote+" "+r.branch) && part.Text != "git push "+r.remote+" "+r.branch ||
			!strings.Contains(part.Runs[0].Push, r.branch+" to "+r.remote) {
			t.Errorf("%s with %s: rules see %q, and approvals %q", r.command, r.settings, part.Aliases, part.Runs[0].Push)
		}
	}
}

func TestRulesSeeEachBranchThatAPushChanges(t *testing.T) {
	for _, r := range []struct{ setting, command, branches string }{
		{"push.default=matching", "git push", "feature packed team/loose"},
		{"remote.origin.push=:", "git push", "feature packed team/loose"},
		{"push.default=simple", "git push --all origin", "feature packed team/loose"},
		{"remote.origin.push=+refs/heads/*:refs/heads/*", "git push origin HEAD:other", "other"},
		{"remote.origin.push=refs/tags/*:refs/tags/*", "git push origin feature", "feature"},
		{"remote.origin.push=refs/heads/team/*:refs/heads/live/*", "git push origin team/loose", "live/loose team/loose"},
	} {
		p := newProject(t)
		p.git("branch", "-M", "feature")
		p.git("branch", "packed")
		p.git("pack-refs", "--all")
		p.git("branch", "team/loose")
		p.git("remote", "add", "origin", "../origin")
		key, value, _ := strings.Cut(r.setting, "=")
		p.git("config", key, value)
		part := p.decide("auto", r.command).Parts[0]
		var seen []string
		for _, text := range append(part.Aliases, part.Text) {
			if branch, ok := strings.CutPrefix(text, "git push origin "); ok && !strings.HasPrefix(branch, "HEAD") && branch != "*" {
				seen = append(seen, branch)
			}
		}
		slices.Sort(seen)
		if got := strings.Join(slices.Compact(seen), " "); got != r.branches || slices.Contains(part.Kinds, effect.Destroy) {
			t.Errorf("%s with %s: rules see %q, and it %s", r.command, r.setting, got, part.Does)
		}
	}
}
