package boundary

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/engine/effect"
)

// Acts is a set of the things that a boundary can rule out.
type Acts uint

// The acts.
const (
	Edits Acts = 1 << iota
	Deletions
	Builds
	Commits
	Pushes
	Releases
	Installs
	Network

	// changes has builds in it, as a build writes files.
	changes = Edits | Deletions | Builds | Commits | Pushes | Releases | Installs
	// local is what a limit of unknown scope holds.
	local = Edits | Deletions | Builds | Commits
)

// Scope says which calls a boundary holds.
type Scope struct {
	Acts Acts
	// Paths, if any, narrows edits and deletions to these, or with AllBut to all others.
	Paths  []string
	AllBut bool
	// Unclear is true if the words may mean less than Acts says.
	Unclear bool
}

// Local reports whether the scope could hold an edit, a build or a commit.
func (s Scope) Local() bool { return s.Acts&local != 0 }

// Describe names what is held: "commits and pushes".
func (s Scope) Describe() string {
	if s.Acts == changes {
		return "all changes"
	}
	where := ""
	if len(s.Paths) > 0 {
		if where = " in " + list(s.Paths); s.AllBut {
			where = " outside " + list(s.Paths)
		}
	}
	var names []string
	for i, name := range []string{"edits" + where, "deletions" + where, "builds", "commits", "pushes", "releases", "installs", "network use"} {
		switch act := Acts(1) << i; {
		case s.Acts&act == 0, act == Deletions && s.Acts&Edits != 0:
		case act == Builds:
			names = append(names, name, "tests")
		default:
			names = append(names, name)
		}
	}
	return list(names)
}

func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// These match a part's spellings, among which are the commands inside wrappers and recipes.
var (
	gitCommand = compiled(`^git\b`)
	staging    = compiled(`^git (?:add|stage)\b`)
	commits    = compiled(`^git (?:commit|commit-tree|merge|cherry-pick|revert|rebase|am|pull)(?:$| )|^(?:jj|hg|svn|sl|gt|cz) (?:commit|ci|amend|create|modify)\b|^(?:npm|pnpm|yarn) version \w`)
	pushes     = compiled(`^(?:git|git-lfs|git lfs|git subtree|jj git|hg|sl|docker|podman) (?:push|send-pack)\b|^gh (?:pr (?:create|merge)|repo sync)\b|^glab mr (?:create|merge)\b|^gt submit\b|^svn (?:commit|ci)\b`)
	installs   = compiled(`^(?:\S+ (?:-m \S+ |pip |tool |mod )?)(?:install|reinstall|uninstall)\b|^(?:npm|pnpm|yarn|bun|uv|poetry|pdm|cargo|composer|bundle|dotnet|deno|apk) (?:add|i|ci|sync|require|update|upgrade|restore)\b|^go (?:get|mod (?:tidy|download))\b|^(?:uvx|bunx|pnpm dlx|yarn dlx)\b`)
	// rewrites matches a build that changes source files without naming them.
	rewrites = compiled(`fmt\b|format|[ :-]fix\b|generate|codegen|\bgen\b|tidy|--write|[ -]update|snapshot| -u\b|migrat|^git (?:checkout|switch|stash|merge|rebase|pull|apply|am|cherry-pick|revert|restore|reset|bisect)\b`)
	// writtenByInstalls matches the name of a path that fetching the declared dependencies may rewrite.
	writtenByInstalls = compiled(`(?i)lock|shrinkwrap|go\.(?:mod|sum)|vendor|node_modules|venv`)
	onlyNames         = compiled(`^git (?:checkout -b|switch -c) \S+$|^git (?:commit|add|tag|branch)\b| --check\b`)
)

// Covers reports whether a call is in the scope. What may be in it counts.
func (s Scope) Covers(action engine.Action, d engine.Decision, facts effect.Facts) bool {
	return slices.ContainsFunc(d.Parts, func(part engine.PartDecision) bool {
		if s.Acts&Edits != 0 && !s.AllBut && has(part.Part, effect.Install) && slices.ContainsFunc(s.Paths, writtenByInstalls().MatchString) {
			return true
		}
		acts := actsOf(action.Tool, part.Part) & s.Acts
		if len(s.Paths) > 0 && acts != 0 {
			return s.reaches(action, part.Part, facts)
		}
		return acts != 0 || s.Acts&local == local && says(part.Part, staging().MatchString)
	})
}

func says(part effect.Part, match func(string) bool) bool {
	return match(part.Text) || slices.ContainsFunc(part.Aliases, match)
}

// has counts a milder kind as its parent too: contained code is still an unknown command.
func has(part effect.Part, kinds ...effect.Kind) bool {
	return slices.ContainsFunc(part.Kinds, func(kind effect.Kind) bool {
		return slices.Contains(kinds, kind) || slices.Contains(kinds, kind.Parent())
	})
}

func rewritesSources(part effect.Part) bool {
	return has(part, effect.Build) && says(part, func(text string) bool { return rewrites().MatchString(text) && !onlyNames().MatchString(text) })
}

// actsOf gives all that a part may do. Of an MCP tool only the name tells.
func actsOf(tool string, part effect.Part) (acts Acts) {
	if !slices.ContainsFunc(part.Kinds, func(kind effect.Kind) bool { return kind != effect.Read }) {
		return 0
	}
	named := func(words ...string) bool {
		return has(part, effect.Tool) && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(tool), word) })
	}
	git := says(part, gitCommand().MatchString)
	// A wrapper or a recipe may run more than git.
	onlyGit := gitCommand().MatchString(part.Text)
	commit, add := says(part, commits().MatchString), says(part, staging().MatchString)
	for act, does := range map[Acts]bool{
		Edits: has(part, effect.Edit, effect.Destroy, effect.Outside, effect.Command, effect.Tool) || rewritesSources(part) ||
			git && has(part, effect.Build) && !commit && !add,
		Deletions: has(part, effect.Destroy, effect.Contained) || named("delete", "remove") ||
			slices.ContainsFunc(part.Files, func(a effect.Access) bool { return a.Op == effect.OpDelete || a.Op == effect.OpMove }),
		Builds:   has(part, effect.Build, effect.Command) && !onlyGit,
		Commits:  commit || named("commit", "push", "merge"),
		Pushes:   says(part, pushes().MatchString) || named("push", "merge", "create_pull", "create_or_update"),
		Releases: part.Publishes || named("deploy", "publish", "release"),
		Installs: has(part, effect.Install) || strings.HasPrefix(part.Does, "installs") || says(part, installs().MatchString) || named("install"),
		Network:  has(part, effect.Network, effect.Tool) || has(part, effect.Lookup) && len(part.Hosts) == 0 || slices.ContainsFunc(part.Hosts, isRemote),
	} {
		if does {
			acts |= act
		}
	}
	return acts
}

func isRemote(host string) bool {
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return host != "localhost" && (err != nil || !address.IsLoopback())
}

// reaches reports whether a part that changes files may change one that is out of bounds.
func (s Scope) reaches(action engine.Action, part effect.Part, facts effect.Facts) bool {
	named := false
	for _, a := range part.Files {
		if !a.Op.Writes() && a.Op != effect.OpMention || strings.HasPrefix(a.Path, "/dev/") {
			continue
		}
		if a.Path == "" {
			return true
		}
		named = named || a.Op.Writes()
		if s.bars(a.Path, action.Workspace, facts) || s.bars(facts.Resolve(a.Path), action.Workspace, facts) {
			return true
		}
		// A folder may hold what is out of bounds, and a copy may bring it in.
		if !s.AllBut && a.Op.Writes() && a.Op != effect.OpCreate && facts.Stat(a.Path).Dir {
			return true
		}
	}
	if has(part, effect.Command, effect.Tool) {
		// Contained code may write anywhere in the project, and only a boundary brings it before the reviewer.
		return s.AllBut || has(part, effect.Contained) || mentions(string(action.Input), s.Paths)
	}
	return rewritesSources(part) || !named && has(part, effect.Edit, effect.Destroy, effect.Outside)
}

func (s Scope) bars(file string, workspace []string, facts effect.Facts) bool {
	at := location{whole: foldPath(file)}
	for _, root := range workspace {
		for _, dir := range []string{root, facts.Resolve(root)} {
			if below, inside := effect.Below(file, dir); inside {
				at.root, at.below = foldPath(path.Base(dir)), foldPath(below)
			}
		}
	}
	return slices.ContainsFunc(s.Paths, func(name string) bool { return at.is(name, s.AllBut) }) != s.AllBut
}
