//go:build !windows

package workcopy

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"chaperone/engine/mask"
)

const fakePassword = "fake-password-1234"

func workIn(root, folder string) Work {
	return Work{
		Original: root, Path: folder,
		IsSecret: func(file string) bool { return strings.HasPrefix(path.Base(file), ".env") },
		IsMarked: func(file string) bool { return path.Base(file) == "marked" },
		IsOutput: func(file string, _ fs.FileMode) bool { return path.Base(file) == "node_modules" },
		Values:   mask.NewFinder([]mask.Secret{{Value: fakePassword}}),
	}
}

// newWork runs a script in a new project, and then makes a copy of it.
func newWork(t *testing.T, script string) Work {
	root := newProject(t)
	run(t, root, "seq 20 >long; git add long; git commit -qm Long\n"+script)
	return workIn(root, must(must(Prepare(t.Context(), root, "")).Make(t.Context())).Path)
}

func bring(t *testing.T, w Work) Review {
	t.Helper()
	r := must(w.Review(t.Context()))
	if err := w.Bring(t.Context(), r.Digest); err != nil {
		t.Fatalf("%v\n%+v", err, r)
	}
	return r
}

func remove(t *testing.T, w Work) {
	t.Helper()
	if err := w.Remove(t.Context()); err != nil || exists(w.Path) {
		t.Fatalf("the copy was not removed: %v", err)
	}
}

func expect(t *testing.T, dir, script, want string) {
	t.Helper()
	if got := strings.Join(strings.Fields(run(t, dir, script)), " "); got != want {
		t.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

func expectFiles(t *testing.T, got Files, want ...string) {
	t.Helper()
	if !slices.Equal(got.Names, want) {
		t.Errorf("got %q, want %q", got.Names, want)
	}
}

// everything prints what a failed merge must leave as it was.
const everything = `git for-each-ref; git ls-files -s; git status --porcelain; find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cksum`

func TestWorkJoinsTheUsersOwn(t *testing.T) {
	w := newWork(t, "")
	run(t, w.Path, `sed -i.old s/^2$/two/ long; rm long.old; git commit -qam Two; rm -r src; echo file >src; echo n >'ne w'; mkdir node_modules; echo x >node_modules/x
		git update-index --assume-unchanged .gitignore; echo more >>.gitignore`)
	run(t, w.Original, `echo theirs >c; git add c; git commit -qm C; echo staged >b; git add b; echo 21 >>long; echo mine >notes; git config --global --remove-section user; git config --global user.useConfigOnly true`)
	r := bring(t, w)
	var shown []string
	for _, c := range r.Changes {
		shown = append(shown, c.Path+map[bool]string{true: "*"}[c.Uncommitted])
	}
	if got := strings.Join(shown, ","); got != ".gitignore*,long,ne w*,src*,src/a*" || r.Into != "main" || !r.CheckedOut {
		t.Errorf("showed %s of %+v", got, r)
	}
	if before, after, _, err := Contents(t.Context(), w.Original, r.Changes[0]); before != ".env\n" || after != ".env\nmore\n" {
		t.Errorf("%q became %q: %v", before, after, err)
	}
	expect(t, w.Original, `sed -n '2p;$p' long; cat b c src 'ne w' notes; git status --porcelain; git show main:long | tail -1`, "two 21 staged theirs file n mine M b M long ?? notes 20")

	run(t, w.Path, "echo again >'ne w'")
	bring(t, w)
	remove(t, w)
	expect(t, w.Original, "cat 'ne w'; git branch; git fsck --no-dangling", "again * main")
}

func TestPackagesAmongFixturesAreWork(t *testing.T) {
	w := newWork(t, "")
	run(t, w.Path, "mkdir -p test/app/node_modules/a node_modules; echo written >test/app/node_modules/a/index.js; echo fetched >node_modules/x")
	bring(t, w)
	remove(t, w)
	expect(t, w.Original, "cat test/app/node_modules/a/index.js; git ls-files node_modules", "written")
}

func TestWorkGoesToTheBranchThatItCameFrom(t *testing.T) {
	for name, makeCopy := range map[string]func(t *testing.T, root string){
		"with a note": func(t *testing.T, root string) { must(must(Prepare(t.Context(), root, "")).Make(t.Context())) },
		"without one": func(t *testing.T, root string) {
			run(t, root, `export GIT_COMMITTER_DATE="@4000000010 +0000"; git branch --no-track -- agent HEAD; git worktree add --quiet -- "$PWD-agent" agent`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := newProject(t)
			run(t, root, `GIT_COMMITTER_DATE="@4000000000 +0000" git switch -qc feature`)
			makeCopy(t, root)
			w := workIn(root, root+"-agent")
			run(t, w.Path, "git switch -qc other; echo work >b")
			before := run(t, root, `GIT_COMMITTER_DATE="@4000000020 +0000" git switch -q main; echo mine >b; git status --porcelain`)
			if r := bring(t, w); r.Into != "feature" || r.CheckedOut {
				t.Errorf("%+v", r)
			}
			expect(t, root, "git show feature:b main:b; cat b; git status --porcelain", "work 1 mine "+strings.TrimSpace(before))
			if c := must(List(t.Context(), root))[0]; c.Commits+c.Changes != 0 {
				t.Errorf("listed %+v", c)
			}
		})
	}
}

func TestAnUnknownSourceIsNotGuessed(t *testing.T) {
	w := newWork(t, "git switch -qc gone")
	run(t, w.Original, "git switch -q main; git branch -qD gone; git reflog expire --expire=all --all")
	run(t, w.Path, "echo work >b")
	if r := must(w.Review(t.Context())); r.Into != "" || r.Obstacle == "" || w.Bring(t.Context(), r.Digest) == nil || w.Remove(t.Context()) == nil {
		t.Fatalf("%+v", r)
	}
	w.Into = "main"
	bring(t, w)
	expect(t, w.Original, "cat b", "work")
}

func TestWhatStopsAMergeChangesNothing(t *testing.T) {
	for name, c := range map[string]struct{ original, copy, want string }{
		"a conflict":        {"echo mine >b; git commit -qam Mine", "echo work >b", "b was changed on both"},
		"an edit":           {"echo mine >b", "echo work >b; echo n >new", "b was changed on both"},
		"a staged edit":     {"echo mine >b; git add b", "echo work >b", "b was changed on both"},
		"an ignored file":   {"echo data >>.git/info/exclude; echo mine >data", "echo work >data; git add -f data", "data was changed on both"},
		"an ignored folder": {"echo data >>.git/info/exclude; mkdir data; echo mine >data/x", "echo work >data; git add -f data", "data was changed on both"},
		"a busy index":      {"touch .git/index.lock", "echo work >b", "index.lock"},
		"an open merge":     {"git rev-parse HEAD >.git/MERGE_HEAD", "echo work >b", "middle of a merge"},
		"the project's filter": {
			`git config filter.crypt.clean rev; echo 'b filter=crypt' >.gitattributes; git add .gitattributes; git commit -qm Crypt`, "echo work >b", `filter "crypt"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWork(t, "")
			run(t, w.Original, c.original)
			run(t, w.Path, c.copy)
			before := run(t, w.Original, everything) + run(t, w.Path, everything)
			if err := w.Bring(t.Context(), must(w.Review(t.Context())).Digest); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			if w.Remove(t.Context()) == nil || run(t, w.Original, everything)+run(t, w.Path, everything) != before {
				t.Error("something changed")
			}
		})
	}
}

func TestOnlyWhatWasShownIsBroughtBack(t *testing.T) {
	w := newWork(t, "")
	run(t, w.Path, "echo shown >b")
	r := must(w.Review(t.Context()))
	run(t, w.Path, "echo later >b")
	if err := w.Bring(t.Context(), r.Digest); err == nil {
		t.Error("a later change was brought back")
	}
}

func TestSecretsAreNeverCommitted(t *testing.T) {
	for name, script := range map[string]string{
		"uncommitted":  "",
		"staged":       "git add -A",
		"committed":    "git add -A; git commit -qm All",
		"deleted anew": "git add -A; git commit -qm All; git rm -q --cached .env.local db.yml settings; git commit -qm Oops",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWork(t, "")
			run(t, w.Path, "echo work >b; echo A=1 >.env.local; echo 'password: Xq7fake0192zzPq' >db.yml; echo "+fakePassword+" | tee marked >settings\n"+script)
			expectFiles(t, bring(t, w).Secrets, ".env.local", "db.yml", "settings")
			expect(t, w.Original, "cat b; git log --format= --name-only main | LC_ALL=C sort -u", "work .gitignore b long marked src/a")
			expectFiles(t, must(w.Review(t.Context())).Removal.Files, ".env.local", "db.yml", "settings")
		})
	}
}

const withSubmodule = `git config --global protocol.file.allow always; git init -qb main ../lib; (cd ../lib; echo 1 >l; git add l; git commit -qm Lib)
	git submodule -q add ../lib lib; git commit -qm Submodule`

func TestASubmodulesCommitsComeBack(t *testing.T) {
	w := newWork(t, withSubmodule)
	run(t, w.Path, "git submodule -q update --init; cd lib; echo 2 >l; git commit -qam Two; echo loose >loose")
	expectFiles(t, bring(t, w).Nested, "lib/loose")
	expectFiles(t, must(w.Review(t.Context())).Removal.Files, "lib/loose")
	run(t, w.Path, "cd lib; git stash -qu")
	expectFiles(t, must(w.Review(t.Context())).Removal.Submodules, "lib")
	run(t, w.Path, "cd lib; git stash drop -q")
	remove(t, w)
	expect(t, w.Original, "cat lib/l; git status --porcelain; git -C lib fsck --no-dangling", "2")
}

func TestASubmoduleThatWasNotUpdatedIsNotTakenBack(t *testing.T) {
	w := newWork(t, withSubmodule)
	run(t, w.Path, "git submodule -q update --init")
	run(t, w.Original, "(cd lib; echo 2 >l; git commit -qam Two); git commit -qam Newer")
	run(t, w.Path, "git merge -q main; echo work >b")
	bring(t, w)
	expect(t, w.Original, "cat b lib/l; git status --porcelain", "work 2")
}

func TestNothingThatTheRepositoryNamesRuns(t *testing.T) {
	w := newWork(t, withSubmodule)
	run(t, w.Original, "echo 21 >>long; git commit -qam Mine")
	run(t, w.Path, `git submodule -q update --init; (cd lib; echo 2 >l; git commit -qam Two)
		sed -i.old s/^2$/two/ long; rm long.old; echo '* filter=x merge=x diff=x' >.gitattributes; git add .gitattributes; git commit -qm Attributes; echo 2 >b
		printf '#!/bin/sh\necho "$0 $*" >>"$HOME/ran"\n' >~/mark; chmod +x ~/mark
		git config extensions.worktreeConfig true; git config --worktree filter.x.process ~/mark
		for repo in . lib; do (cd $repo; hooks=$(git rev-parse --git-common-dir)/hooks
			for hook in pre-commit post-commit post-merge post-checkout post-index-change reference-transaction; do cp ~/mark "$hooks/$hook"; done
			for key in filter.x.clean filter.x.smudge merge.x.driver diff.x.textconv diff.external core.fsmonitor gpg.program; do git config $key ~/mark; done
			for key in filter.x.required commit.gpgsign log.showSignature submodule.recurse; do git config $key true; done
		) done
		echo '* filter=x' >"$(git -C lib rev-parse --absolute-git-dir)/info/attributes"; touch lib/l
		echo 'long merge=x' >"$(git rev-parse --git-common-dir)/info/attributes"`)
	must(List(t.Context(), w.Original))
	must(Prepare(t.Context(), w.Original, ""))
	bring(t, w)
	remove(t, w)
	expect(t, w.Original, `sed -n '2p;$p' long; cat b lib/l; cat ~/ran 2>/dev/null || true`, "two 21 2 2")
}

func TestACopyThatLeadsElsewhereIsLeftAlone(t *testing.T) {
	w := newWork(t, "")
	run(t, w.Path, "rm .git; git init -q")
	if _, err := w.Review(t.Context()); err == nil || !strings.Contains(err.Error(), "no longer leads") || w.Remove(t.Context()) == nil {
		t.Errorf("got %v", err)
	}
}

func TestRemovingLosesNothing(t *testing.T) {
	w := newWork(t, withSubmodule+"\necho same >.env; printf 'data\nnode_modules\n' >>.git/info/exclude")
	run(t, w.Path, `git switch -qc side; echo side >b; git commit -qam Side; git switch -q --detach agent; echo stray >b; git commit -qam Stray; git switch -q agent
		echo stashed >b; git stash -q; echo same >.env; mkdir data node_modules; echo 1 | tee data/results node_modules/x lib/unseen; git init -q src
		echo staged >gone; git add gone; rm gone`)
	r := must(w.Review(t.Context())).Removal
	expectFiles(t, r.Files, "data/results", "gone", "lib/unseen", "src/.git")
	if r.Branches.Count != 2 || r.Stashes != 1 || w.Remove(t.Context()) == nil {
		t.Errorf("%+v", r)
	}
	run(t, w.Path, "rm -rf data lib/unseen src/.git; git reset -q")
	remove(t, w)
	expect(t, w.Original, "git show side:b stash:b $(git branch --list 'from-copy-*'):b; git branch --list agent", "side stashed stray")
}

func TestAFailureHalfWayIsTakenBack(t *testing.T) {
	for name, edit := range map[string]string{"a clean checkout": "", "with the user's edits": "echo 21 >>long"} {
		t.Run(name, func(t *testing.T) {
			w := newWork(t, "echo 1 >z; printf 'z filter=picky\\nb filter=short\\n' >.gitattributes; git add .; git commit -qm Filter")
			run(t, w.Path, "echo work >b; sed -i.old s/^2$/two/ long; rm -r long.old src; echo file >src; mkdir new; echo n >new/n; echo refused >z")
			run(t, w.Original, "git config --global filter.picky.clean cat; git config --global filter.picky.smudge 'grep -v refused'; git config --global filter.picky.required true\n"+edit)
			// As a full disk would.
			run(t, w.Original, "git config --global filter.short.smudge 'head -c2'")
			before := run(t, w.Original, everything)
			if err := w.Bring(t.Context(), must(w.Review(t.Context())).Digest); err == nil {
				t.Fatal("the filter did not fail")
			}
			if after := run(t, w.Original, everything); after != before {
				t.Fatalf("before:\n%s\nafter:\n%s", before, after)
			}
			run(t, w.Original, "git config --global filter.picky.smudge cat; git config --global filter.short.smudge cat")
			bring(t, w)
			expect(t, w.Original, "cat b src new/n z", "work file n refused")
		})
	}
}

func TestABranchThatAnotherFolderRebasesIsNotMoved(t *testing.T) {
	w := newWork(t, "git switch -qc feature")
	run(t, w.Path, "echo work >b")
	run(t, w.Original, "git switch -q main; git worktree add -q ../other feature; cd ../other; ! git rebase -q --exec false HEAD~")
	if r := must(w.Review(t.Context())); !strings.Contains(r.Obstacle, "middle of a rebase") {
		t.Fatalf("%+v", r)
	}
	w.Into = "main"
	bring(t, w)
}

func TestACopyOnItsSourceHasNoOtherGuessedForIt(t *testing.T) {
	w := newWork(t, "git switch -qc feature main")
	run(t, w.Original, "git switch -q main")
	run(t, w.Path, "git switch -q feature; echo work >b")
	if r := must(w.Review(t.Context())); r.Into != "" || !strings.Contains(r.Obstacle, "now on feature") {
		t.Errorf("%+v", r)
	}
}

func TestAMovedFileKeepsThePasswordThatItHad(t *testing.T) {
	for name, script := range map[string]string{"uncommitted": "", "staged": "git add -A", "committed": "git add -A; git commit -qm Move"} {
		t.Run(name, func(t *testing.T) {
			w := newWork(t, "echo 'password: Xq7fake0192zzPq' >db.yml; git add db.yml; git commit -qm Settings")
			run(t, w.Path, "mv db.yml src/db.yml; echo 'port: 1' >>src/db.yml; echo 'password: Zr8fake5647yyKw' >new.yml\n"+script)
			expectFiles(t, bring(t, w).Secrets, "new.yml")
			expect(t, w.Original, "git ls-files '*.yml'", "src/db.yml")
		})
	}
}

func TestTheUsersEditsFollowARenameAndHiddenOnesAreKept(t *testing.T) {
	w := newWork(t, "")
	run(t, w.Path, `mv -- long "$(printf -- '-a "b"\n*')"; ln -s b link; echo work >b`)
	run(t, w.Original, "echo 21 >>long; git update-index --skip-worktree b; echo mine >b")
	before := run(t, w.Original, everything)
	if w.Bring(t.Context(), must(w.Review(t.Context())).Digest) == nil || run(t, w.Original, everything) != before {
		t.Fatal("an edit that git overlooks was replaced")
	}
	run(t, w.Original, "git update-index --no-skip-worktree b; git checkout -q b")
	bring(t, w)
	expect(t, w.Original, "tail -1 ./-a*; readlink link; test ! -e long", "21 b")
}
