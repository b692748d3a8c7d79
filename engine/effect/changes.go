package effect

// Comparison is where a git command takes the content that it prints.
type Comparison int

// The comparisons.
const (
	Unstaged Comparison = iota // the working files against the index or one revision, or two revisions: git diff
	Staged                     // the index against a revision: git diff --cached
	History                    // each commit that the revisions lead to: git log -p
	Objects                    // the named commits and blobs: git show
	Trees                      // every file of the named commits: git grep HEAD~3
)

// Changes says what a git command prints, in git's own terms.
type Changes struct {
	Of Comparison
	// Revisions may be ranges. None means HEAD, or for Unstaged the index.
	Revisions []string
	// Options narrow or widen a History, such as --max-count=3. They run nothing and write nothing.
	Options []string
	// Paths are pathspecs.
	Paths []string
	// Guessed is true if the revisions are not known yet, so that all of the history stands in for them.
	Guessed bool
	// Commits is true if git prints nothing, and commits the changes. Only a credential that is new to git then counts.
	Commits bool
}

// Version is a file as git would print it.
type Version struct {
	Path string
	// Uncommitted is true if the content may be that of the working file.
	Uncommitted bool
	// Stored is the gravest credential in the content that git keeps.
	Stored Credential
	// Skipped stands for more versions under ordinary names than are looked into. It is as grave as any of them can be.
	Skipped bool
}
