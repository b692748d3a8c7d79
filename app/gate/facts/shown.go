package facts

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"chaperone/engine/effect"
)

// The most commits, and versions of suspect files, that one question goes through.
const (
	maxCommits  = 5_000
	maxVersions = 2_000
)

// showing is one run of Shown. It has git list the names that the agent's command would
// print the content of, with commands that read no working file and convert nothing.
type showing struct {
	*view
	effect.Changes
	repo    *repository
	dir     string
	matcher effect.Matcher

	// blobs are the stored versions of suspect files, and working the suspects whose own content is printed.
	blobs   []blob
	working []string
	// unfinished is true once git has run out of time, or a limit was passed.
	unfinished bool
}

func (v *view) Shown(dir string, c effect.Changes, m effect.Matcher) ([]effect.Version, bool) {
	s := &showing{view: v, Changes: c, dir: v.Resolve(dir), matcher: m}
	if s.repo = v.repository(s.dir); s.repo == nil && v.Stat(s.dir+"/HEAD").Exists {
		s.repo = &repository{root: s.dir, gitDir: s.dir, commonDir: s.dir}
	}
	if s.repo == nil {
		return nil, true
	}
	if !v.Stat(s.dir).Dir {
		s.dir, s.Paths = s.repo.root, nil
	}
	// A revision that git does not know stops the agent's command too.
	if ids, known := s.resolve(); known {
		s.gather(ids)
	}
	if len(s.blobs) > maxVersions {
		s.unfinished = true
	}
	stored, complete := v.disk.inspectBlobs(s.dir, s.blobs[:min(len(s.blobs), maxVersions)])
	var versions []effect.Version
	for _, p := range s.working {
		versions = append(versions, effect.Version{Path: p, Uncommitted: true})
	}
	for i, b := range s.blobs {
		version := effect.Version{Path: b.path, Stored: effect.Unread}
		if i < len(stored) && complete {
			version.Stored = effect.Gravest(stored[i], nil)
		}
		versions = append(versions, version)
	}
	return versions, complete && !s.unfinished
}

func (s *showing) git(args ...string) gitResult {
	result := git(s.dir, args...)
	s.unfinished = s.unfinished || !result.finished
	return result
}

// resolve turns the revisions into hashes, with a ^ before those that a range leaves out.
func (s *showing) resolve() (ids []string, known bool) {
	revisions := s.Revisions
	switch compares := s.Of == effect.Unstaged || s.Of == effect.Staged; {
	case slices.ContainsFunc(revisions, func(r string) bool { return strings.HasPrefix(r, "-") }):
		s.unfinished = true
		return nil, false
	case compares && (len(revisions) == 0 || slices.Equal(revisions, []string{"HEAD"})):
		return revisions, true
	case len(revisions) == 0 && s.namesRefs():
		return nil, true
	case len(revisions) == 0:
		revisions = []string{"HEAD"}
	}
	result := s.git(slices.Concat([]string{"rev-parse"}, revisions, []string{"--"})...)
	// Git may take for a pathspec what looks like one, though no file has that name.
	s.unfinished = s.unfinished || result.failed && slices.ContainsFunc(revisions, func(r string) bool {
		return strings.HasPrefix(r, ":") || strings.ContainsAny(r, `*?[\`)
	})
	return strings.Fields(strings.TrimSuffix(result.out, "--\n")), !result.failed
}

// namesRefs reports whether an option brings in commits of its own, which may be others the next time.
func (s *showing) namesRefs() bool {
	return slices.ContainsFunc(s.Options, func(option string) bool { return option == "--all" || option == "--reflog" })
}

func (s *showing) gather(ids []string) {
	switch s.Of {
	case effect.History:
		s.log(ids, s.Options...)
	case effect.Objects:
		s.log(ids, slices.Concat([]string{"--no-walk", "-c"}, s.Options)...)
		s.namedBlobs(ids)
	case effect.Trees:
		for _, id := range ids {
			s.compare("diff-tree", "-r", emptyTree(id), strings.TrimPrefix(id, "^"))
		}
	case effect.Unstaged, effect.Staged:
		if len(ids) < 2 {
			s.uncommitted(ids)
			return
		}
		// Git compares the first with the rest, and for A...B with where the two parted.
		for _, other := range ids[1:] {
			if other[0] == '^' || ids[len(ids)-1][0] != '^' {
				s.compare("diff-tree", "-r", ids[0], strings.TrimPrefix(other, "^"))
			}
		}
	}
}

// emptyTree gives the hash of a tree without files, in a repository with hashes like id.
func emptyTree(id string) string {
	if len(id) >= 64 {
		return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
}

// rawOptions make git list the changed files with their hashes, whatever its settings say.
var rawOptions = []string{"--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color"}

func (s *showing) compare(command string, args ...string) {
	s.list(command != "diff-index", slices.Concat([]string{command}, rawOptions, args))
}

func (s *showing) log(ids []string, options ...string) {
	// Another way to show merges would run the merge drivers, and showing a signature runs its checker.
	start := []string{"-c", "log.diffMerges=separate", "-c", "diff.relative=false", "log", "--no-show-signature", "--no-notes", "--root", "--format=%H"}
	count := "--max-count=" + strconv.Itoa(maxCommits+1)
	if i := slices.IndexFunc(options, func(option string) bool { return strings.HasPrefix(option, "--max-count=") }); i >= 0 {
		if n, err := strconv.Atoi(options[i][len("--max-count="):]); err == nil && n >= 0 && n <= maxCommits {
			count = options[i]
		}
		options = slices.Delete(slices.Clone(options), i, i+1)
	}
	// A count undoes a --no-walk before it.
	s.list(!s.namesRefs() && !slices.Contains(options, "--all"), slices.Concat(start, rawOptions, []string{count}, options, ids))
}

// listing is the versions of files that a command names, each once.
type listing struct {
	blobs   []blob
	commits int
}

// list adds the suspects among the files that a command lists. One that names only hashes always gives the same, until a shallow clone is deepened.
func (s *showing) list(constant bool, args []string) {
	args = slices.Concat(args, []string{"--"}, s.Paths)
	now := stampOf(s.repo.commonDir + "/shallow")
	now.racy = now.racy || !constant
	listed, _ := s.disk.changes.get(s.dir+"\x00"+strings.Join(args, "\x00"), now, func() (listing, bool) {
		result := s.git(args...)
		// What fails here, as on an object that a partial clone lacks, may work for the agent.
		s.unfinished = s.unfinished || result.failed && s.Of == effect.History
		return parseRaw(result), !result.failed
	})
	s.unfinished = s.unfinished || listed.commits > maxCommits
	suspect := make([]bool, len(listed.blobs))
	inParallel(len(suspect), func(i int) { suspect[i] = s.suspects(child(s.repo.root, listed.blobs[i].path)) })
	for i, b := range listed.blobs {
		if suspect[i] {
			s.blobs = append(s.blobs, blob{b.hash, child(s.repo.root, b.path)})
		}
	}
}

func (s *showing) suspects(p string) bool {
	return (s.matcher.Match(p) || effect.HasTellingName(p)) && !slices.ContainsFunc(strings.Split(p, "/"), effect.IsPackageFolder)
}

// parseRaw reads commits' hashes, and records such as ":100644 100644 HASH HASH M" that a path follows.
func parseRaw(result gitResult) listing {
	var listed listing
	records := result.records()
	for i := 0; i < len(records); i++ {
		about := strings.TrimLeft(records[i], "\n")
		if !strings.HasPrefix(about, ":") || i+1 == len(records) {
			if about != "" {
				listed.commits++
			}
			continue
		}
		i++
		for field := range strings.SplitSeq(about, " ") {
			// A submodule's hash names a commit of another repository.
			if len(field) >= 40 && strings.Trim(field, "0") != "" && !strings.Contains(about, "160000 ") {
				listed.blobs = append(listed.blobs, blob{field, records[i]})
			}
		}
	}
	if listed.commits > 1 {
		seen := make(map[blob]bool, len(listed.blobs))
		listed.blobs = slices.DeleteFunc(listed.blobs, func(b blob) bool {
			repeat := seen[b]
			seen[b] = true
			return repeat
		})
	}
	return listed
}

// namedBlobs covers git show HEAD:deploy_key, and a blob that is named by its hash alone.
func (s *showing) namedBlobs(ids []string) {
	if len(ids) != len(s.Revisions) || !slices.ContainsFunc(s.Revisions, func(r string) bool {
		return strings.Contains(r, ":") || strings.Trim(r, "0123456789abcdefABCDEF") == ""
	}) {
		return
	}
	for i, kind := range strings.Split(gitWithInput(s.dir, strings.Join(ids, "\n"), "cat-file", "--batch-check=%(objecttype)").out, "\n") {
		if kind != "blob" {
			continue
		}
		if _, name, named := strings.Cut(s.Revisions[i], ":"); !named {
			s.log(nil, "--all", "--reflog", "-m", "--find-object="+ids[i])
		} else if p := child(s.repo.root, name); s.suspects(p) {
			s.blobs = append(s.blobs, blob{ids[i], p})
		}
	}
}

// uncommitted covers a comparison of the index or the working files with at most one commit.
func (s *showing) uncommitted(ids []string) {
	s.askStaged(s.repo)
	tracked := s.index(s.repo)
	s.unfinished = s.unfinished || !tracked.known
	var changed []string
	if s.Of == effect.Unstaged {
		changed = s.modified()
	}
	withIndex := s.Of == effect.Staged || len(ids) > 0
	staged := s.staged(s.repo)
	s.unfinished = s.unfinished || len(staged) > maxInspectedFiles
	for _, rel := range staged[:min(len(staged), maxInspectedFiles)] {
		// A file that is only meant to be added counts as staged, and git diff prints it.
		if p := child(s.repo.root, rel); s.suspects(p) || s.Credential(p) != effect.NoCredential {
			if withIndex || tracked.has(rel) && len(s.differing([]string{rel})) > 0 {
				changed = append(changed, rel)
			}
		}
	}
	if withIndex && (len(changed) > 0 || len(ids) > 0 && ids[0] != "HEAD") {
		s.compare("diff-index", "--cached", strings.TrimPrefix(append(ids, "HEAD")[0], "^"))
	}
	if len(changed) > 0 && len(s.Paths) > 0 {
		named := names(s.git(append([]string{"ls-files", "-z", "--full-name", "--"}, s.Paths...)...).records())
		changed = slices.DeleteFunc(changed, func(rel string) bool { return !named.has(rel) })
	}
	for _, rel := range changed {
		s.working = append(s.working, child(s.repo.root, rel))
	}
}

type suspectsKey struct {
	root    string
	matcher effect.Matcher
}

// modified gives the tracked suspects that are not as the index has them.
func (s *showing) modified() []string {
	suspects, _ := s.disk.suspects.get(suspectsKey{s.repo.root, s.matcher}, s.index(s.repo).stamp, func() (names, bool) {
		tracked := s.index(s.repo)
		suspect := make([]bool, len(tracked.names))
		inParallel(len(suspect), func(i int) { suspect[i] = s.suspects(child(s.repo.root, tracked.names[i])) })
		var suspects names
		for i, rel := range tracked.names {
			if suspect[i] {
				suspects = append(suspects, rel)
			}
		}
		return suspects, tracked.known
	})
	var open []string
	for _, rel := range suspects {
		// A name that only tells needs no comparing while the file holds nothing new.
		if p := child(s.repo.root, rel); s.matcher.Match(p) || s.Credential(p) != effect.NoCredential {
			open = append(open, rel)
		}
	}
	return s.differing(open)
}

// indexEntry matches one file of "git ls-files --stage --debug -z".
var indexEntry = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{6} ([0-9a-f]+) \d\t([^\x00]+)\x00\s*ctime: (\d+):(\d+)\n[^\x00]*?size: (\d+)\s+flags: ([0-9a-f]+)\n`)
})

// leftAlone holds the flags by which git is told not to look at a working file: assume-unchanged and skip-worktree.
const leftAlone = 1<<15 | 1<<30

// differing gives those of the tracked files that git would find changed. It is as git does it, less the filters:
// a file whose time and size are those in the index is unchanged, even if it is stored encrypted.
func (s *showing) differing(files []string) []string {
	var changed []string
	for batch := range slices.Chunk(files, 200) {
		out, _ := s.disk.entries.get(s.repo.root+"\x00"+strings.Join(batch, "\x00"), s.index(s.repo).stamp, func() (string, bool) {
			result := git(s.repo.root, append([]string{"--literal-pathspecs", "ls-files", "--stage", "--debug", "-z", "--"}, batch...)...)
			return result.out, !result.failed
		})
		same := map[string]bool{}
		for _, m := range indexEntry().FindAllStringSubmatch(out, -1) {
			p := child(s.repo.root, m[2])
			file := statusOf(p, false)
			flags, _ := strconv.ParseUint(m[6], 16, 64)
			untouched := m[3] == strconv.FormatInt(file.changed.Unix(), 10) && m[4] == strconv.Itoa(file.changed.Nanosecond()) && m[5] == strconv.FormatInt(file.size, 10)
			same[m[2]] = flags&leftAlone != 0 || untouched || isContentOf(p, m[1])
		}
		changed = append(changed, slices.DeleteFunc(slices.Clone(batch), func(rel string) bool { return same[rel] })...)
	}
	return changed
}
