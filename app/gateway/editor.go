package gateway

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"chaperone/app/gate"
	"chaperone/app/gateway/wire"
	"chaperone/engine"
	"chaperone/engine/zedrules"
)

// unconfinedNote starts the result of a command that Zed ran without its sandbox, though it asked for no more.
const unconfinedNote = "Note: this command ran WITHOUT an OS sandbox"

// editor is what a request shows of the Zed that sent it.
type editor struct {
	engine.Editor
	surroundings
	remote bool
	// works is true if the thread's latest word on the sandbox is that it confined a command.
	works bool
}

func (t *turn) readEditor(userAgent string, thread *thread) editor {
	arguments := t.request.Arguments()
	e := editor{surroundings: t.surroundings}
	e.Version = zedrules.ParseVersion(userAgent)
	// The schema is Zed's own, whereas a rules file can imitate the system prompt.
	e.Sandboxed = slices.Contains(arguments[zedrules.Terminal], "unsandboxed")
	e.IgnoresModel = !slices.Contains(arguments[spawnTool], "model") && (len(arguments[spawnTool]) > 0 || e.Version.Before(1, 30))

	// Zed has a sandbox for every local project, unless the user turns it off. So a terminal without one is elsewhere.
	lacksSandbox := len(arguments[zedrules.Terminal]) > 0 && !e.Sandboxed && !t.options.Settings().Sources.Sandbox.Unsandboxed
	foreignRoot := func(root string) bool { return (e.system == "windows") == strings.HasPrefix(root, "/") }
	e.remote = lacksSandbox && e.Version != (zedrules.Version{}) && !e.Version.Before(1, 13) || e.system != "" && slices.ContainsFunc(e.roots, foreignRoot)

	if e.Sandboxed {
		e.followSandbox(thread, t.request.Thread != "")
	}
	return e
}

// followSandbox reads from the thread's commands what the user may have allowed at the sandbox's prompts.
// named is true if the request carries the thread's ID.
func (e *editor) followSandbox(t *thread, named bool) {
	if t.summary != "" {
		e.MayHave = engine.WideOpen()
	}
	// Without its ID, a thread that was rewound past its first call looks like a new one.
	for _, wide := range widePermissions {
		if holder := t.links.get(t.holderTrait(wide)); !named && t.parent == "" && holder != "" && holder != t.id {
			e.MayHave = widened(e.MayHave, wide)
		}
	}
	// Zed keeps a thread's permissions when the user rewinds it past the call that asked for them.
	latest := t.links.get(wideTrait(t.id))
	rewound := latest != "" && t.summary == ""
	// Zed starts a reply's calls at once, so a confined command says nothing of a prompt beside it.
	var round engine.Sandbox
	for i, c := range t.calls {
		if i > 0 && c.round != t.calls[i-1].round {
			round = engine.Sandbox{}
		}
		if c.Name != zedrules.Terminal {
			continue
		}
		asked := engine.SandboxAsked(callOf(c.Call))
		rewound = rewound && trait(canonical(c.Input)) != latest
		switch text := c.text(); {
		case startsWithAny(text, "Sandboxing is disabled", unconfinedNote+" because the user"):
			e.Unconfined, e.works = true, false
		case startsWithAny(text, unconfinedNote, "Command cancelled: the sandbox could not be created"):
			e.SandboxFault, e.works, e.MayHave.Unsandboxed = "Zed's prompt says what its sandbox lacks.", false, true
		case c.hasOutput() && !asked.Unsandboxed && !c.ambiguous:
			e.Unconfined, e.SandboxFault, e.works, e.MayHave.Unsandboxed = false, "", true, false
		}
		if c.ambiguous || c.ending() != gate.RefusedByUser && !c.withheld() {
			round = widened(round, asked)
		}
		e.MayHave = widened(e.MayHave, round)
	}
	if rewound {
		e.MayHave = engine.WideOpen()
	}
	for _, wide := range widePermissions {
		if key := t.holderTrait(wide); t.id != "" && t.links.get(key) == t.id && !includes(e.MayHave, wide) {
			t.links.set(key, "", time.Time{})
		}
	}
}

// widePermissions lists what only Zed's prompt gives, one by one.
var widePermissions = []engine.Sandbox{{AllHosts: true}, {AllPaths: true}, {Unsandboxed: true}}

func includes(s, wide engine.Sandbox) bool {
	return s.AllHosts && wide.AllHosts || s.AllPaths && wide.AllPaths || s.Unsandboxed && wide.Unsandboxed
}

// rewindLife is how long a project's new threads may be an earlier one, rewound. Each that is not can cost a second answer.
const rewindLife = time.Hour

// holderTrait leads to the project's latest thread that may have been given a wide permission.
func (t *thread) holderTrait(wide engine.Sandbox) string {
	return trait("holder", t.root, fmt.Sprint(wide.AllHosts, wide.AllPaths, wide.Unsandboxed))
}

// widened adds the wide permissions of b to a.
func widened(a, b engine.Sandbox) engine.Sandbox {
	return engine.Sandbox{AllHosts: a.AllHosts || b.AllHosts, AllPaths: a.AllPaths || b.AllPaths, Unsandboxed: a.Unsandboxed || b.Unsandboxed}
}

// wideTrait leads to a thread's latest call that asked for a wide permission.
func wideTrait(thread string) string { return trait("wide", thread) }

// noteWide remembers a released call that asks for a wide permission.
func (t *thread) noteWide(c wire.Call) {
	asked := engine.SandboxAsked(callOf(c))
	for _, wide := range widePermissions {
		if !includes(asked, wide) {
			continue
		}
		t.links.set(wideTrait(t.id), trait(canonical(c.Input)), time.Time{})
		if t.parent == "" { // a sub-agent cannot be rewound
			t.links.set(t.holderTrait(wide), t.id, time.Now().Add(rewindLife))
		}
	}
}

// describe completes the request for a call. The answer to the prompt of a call beside it may cover this one too.
func (e editor) describe(r *gate.Request, beside []wire.Call) {
	r.Editor, r.Remote, r.Shell, r.SandboxWorks = e.Editor, e.remote, e.shell, e.works
	if r.Tool != zedrules.Terminal {
		return
	}
	for _, other := range beside {
		r.Editor.MayHave = widened(r.Editor.MayHave, engine.SandboxAsked(callOf(other)))
	}
	// The prompt names the shell of this computer's unsandboxed commands.
	inWSL := e.inWSL && e.Sandboxed && !e.Unconfined && !engine.SandboxAsked(r.Call).Unsandboxed
	if inWSL || e.remote && slices.ContainsFunc(e.roots, func(root string) bool { return strings.HasPrefix(root, "/") }) {
		r.Shell = ""
	}
}
