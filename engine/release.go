package engine

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// release foresees Zed's own prompt. Prompts is set only where that is certain,
// as a call that is handed to a prompt that never comes would run unasked.
func (j *judge) release(r reading, zed zedrules.Result) Release {
	release := Release{Sandbox: j.escalates}
	tool := j.action.Tool
	switch {
	case r.paths && j.promptsForPath(&r.parts[0]):
		release.Prompts = true
	case len(j.action.MayBe) > 0:
		release.Prompts = !slices.ContainsFunc(j.keys(), func(key string) bool {
			return j.policy.zed.Decide(key, r.inputs).Mode != zedrules.Confirm
		})
	case !zedrules.Gated(tool) || zed.Mode != zedrules.Confirm || zed.Unsure:
	case tool == "edit_file" || tool == "write_file":
		// Zed runs an ordinary edit even when its rules say confirm.
	case r.paths && j.policy.zed.Decide(tool, r.inputs).Mode != zedrules.Confirm:
		// Zed's prompt looks at the raw paths only.
	default:
		release.Prompts = true
		if zed.Cause == zedrules.CauseDefault {
			release.Grant = j.grant(r)
		}
	}
	return release
}

// promptsForPath finds the prompts that no rule removes.
func (j *judge) promptsForPath(part *effect.Part) bool {
	tool := j.action.Tool
	gated := zedrules.Gated(tool)
	// With two readings of a path, it is not certain which one Zed takes.
	if len(part.Files) > 1 && tool != "copy_path" && tool != "move_path" || len(part.Files) > 2 {
		return false
	}
	if j.leavesByLink(part) {
		return gated || tool == "read_file" || tool == "list_directory"
	}
	return gated && slices.ContainsFunc(part.Files, func(a effect.Access) bool {
		resolved := j.facts.Resolve(a.Path)
		_, rel, _ := j.rootOf(resolved)
		return slices.Contains(strings.Split(strings.ToLower(path.Clean(rel)), "/"), ".zed") ||
			slices.ContainsFunc(j.policy.machine.ZedDirs, func(dir string) bool { return effect.Within(resolved, dir) })
	})
}

// grant returns what would make Zed's rules allow the call, or nil if nothing would.
func (j *judge) grant(r reading) *Grant {
	tool := j.action.Tool
	if zedrules.IsMCP(tool) {
		if slices.Contains(j.policy.sources.ZedUserDefaults, tool) {
			return nil
		}
		return &Grant{Tool: tool}
	}
	texts := r.allowTexts()
	if tool == toolTerminal {
		texts = slices.Compact(slices.Sorted(slices.Values(j.split(r).Commands)))
	}
	// Only a long text can make a pattern that Zed rejects.
	tooLong := slices.ContainsFunc(texts, func(text string) bool {
		return len(text) > 4096 && zedrules.Rule{Pattern: zedrules.Exact(text), CaseSensitive: true}.Check() != nil
	})
	if len(texts) == 0 || tooLong {
		return nil
	}
	return &Grant{Tool: tool, Texts: texts}
}
