package facts

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// plainRevision matches a name with any steps to its ancestors, as in origin/main~2.
var plainRevision = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\^?(\w[\w./-]*)?(?:[~^]\d*)*$`) })

// revParse has git turn revisions into hashes. The answer for plain names is kept until one of their refs changes.
func (s *showing) revParse(revisions []string) gitResult {
	now, hasHash := s.refsStamp(revisions)
	result, _ := s.disk.revisions.get(s.repo.gitDir+"\x00"+strings.Join(revisions, "\x00"), now, func() (gitResult, bool) {
		result := s.git(slices.Concat([]string{"rev-parse"}, revisions, []string{"--"})...)
		// An unknown hash may be fetched without a change to any of these refs.
		return result, result.finished && (!result.failed || !hasHash)
	})
	return result
}

// refsStamp stamps each file in which git would look for the revisions' names. It is racy where that is not plain.
func (s *showing) refsStamp(revisions []string) (now stamp, hasHash bool) {
	common := s.repo.commonDir
	now = s.headStamp(s.repo).with(statusOf(common+"/shallow", true)).with(statusOf(common+"/refs/replace", true))
	for _, revision := range revisions {
		for end := range strings.SplitSeq(strings.Replace(revision, "...", "..", 1), "..") {
			m := plainRevision().FindStringSubmatch(end)
			if m == nil {
				return stamp{racy: true}, false
			}
			name := m[1]
			if name == "" || name == "HEAD" {
				continue
			}
			// What git describe prints ends in a hash too.
			hasHash = hasHash || strings.Trim(name, "0123456789abcdefABCDEF") == "" || strings.Contains(name, "-g")
			now.racy = now.racy || strings.Contains(name, "worktree") || strings.Contains(name, "bisect/")
			for _, dir := range [...]string{s.repo.gitDir, common, common + "/refs", common + "/refs/tags", common + "/refs/heads", common + "/refs/remotes"} {
				file := statusOf(dir+"/"+name, true)
				// A symbolic ref, or a remote's name, leads on to another.
				now = now.with(file)
				now.racy = now.racy || file.exists && (file.mode.IsDir() || strings.HasPrefix(s.line(dir+"/"+name), "ref:"))
			}
		}
	}
	return now, hasHash
}
