package effect

// PushSettings are those of git's settings that say where a push goes when its words do not.
type PushSettings struct {
	// Remote is the one for the current branch, or "" for the usual one.
	Remote string
	// Specs has, by remote, what a push that names no branch sends. Those under "" hold for any other.
	Specs map[string][]string
	// Upstream maps a branch to another name, where pushes are set to go to a branch's upstream.
	Upstream map[string]string
}
