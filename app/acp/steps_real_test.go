//go:build real && linux

package acp

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
)

// The steps of TestRealAgents.

func (c *conversation) wantFile(name string, exists bool) {
	c.t.Helper()
	if e2e.Exists(c.path(name)) != exists {
		c.t.Fatalf("%s exists: %v, want %v", name, !exists, exists)
	}
}

func (c *conversation) wantHeard(text string, heard bool) {
	c.t.Helper()
	if c.heard(text) != heard {
		c.t.Fatalf("the model was told %q: %v, want %v", text, !heard, heard)
	}
}

func (c *conversation) wantRecord(subject string, outcome history.Outcome) {
	c.t.Helper()
	eventually(c.t, "the end of the ask", func() bool { return len(c.service.Asks()) == 0 })
	var got []string
	eventually(c.t, "a finished record", func() bool {
		got = nil
		for _, record := range c.service.records() {
			if strings.HasSuffix(record.Subject, subject) {
				got = append(got, string(record.Outcome))
			}
		}
		return !slices.Contains(got, string(history.Waiting))
	})
	if len(got) != 1 || got[0] != string(outcome) {
		c.t.Fatalf("%s was recorded as %v, want %s", subject, got, outcome)
	}
}

func (c *conversation) allows() {
	const quoted = `echo "it's \$HOME" > allowed`
	c.start(c.shell(quoted), c.create(c.path("created.txt")))()
	if got := c.Read(c.path("allowed")); got != "it's $HOME\n" {
		c.t.Fatalf("the command wrote %q", got)
	}
	c.wantRecord(quoted, history.Allowed)
	c.wantFile("created.txt", true)
	c.wantRecord("created.txt", history.Allowed)
}

// The second call shows that the turn goes on.
func (c *conversation) deniesWithReason() {
	c.start(c.shell("touch denied"), c.shell("touch after-denial"))()
	c.wantFile("denied", false)
	c.wantRecord("touch denied", history.Denied)
	c.wantHeard("^touch denied", true)
	c.wantFile("after-denial", true)
}

func (c *conversation) prompt() message {
	c.t.Helper()
	ask := c.zed.gets("session/request_permission")
	if kinds := texts(ask.params.Get("options.#.kind")); slices.Contains(kinds, "allow_always") {
		c.t.Errorf("Zed's prompt offers %v", kinds)
	}
	return ask
}

func (c *conversation) asks() {
	finish := c.start(c.shell("touch asked-notification"))
	ask := c.prompt()
	c.wantFile("asked-notification", false)
	must(c.t, c.service.Answer(c.service.waiting().ID, gate.AllowOnce, ""))
	c.zed.gets("$/cancel_request")
	c.zed.send(success(ask.id, cancelled))
	finish()
	c.wantFile("asked-notification", true)

	finish = c.start(c.shell("touch asked-zed"))
	c.zed.choose(c.prompt(), "allow_once")
	finish()
	c.wantFile("asked-zed", true)
	c.wantRecord("touch asked-zed", history.Approved)

	finish = c.start(c.shell("touch asked-refused"))
	ask = c.prompt()
	must(c.t, c.service.Answer(c.service.waiting().ID, gate.Refuse, "Use the staging copy."))
	c.zed.gets("$/cancel_request")
	c.zed.choose(ask, "allow_once")
	finish()
	c.wantFile("asked-refused", false)
	c.wantHeard("Use the staging copy.", true)

	finish = c.start(c.shell("touch asked-stopped"))
	ask = c.prompt()
	c.zed.send(notification("session/cancel", object{"sessionId": c.session}))
	c.zed.send(success(ask.id, cancelled))
	finish()
	c.wantFile("asked-stopped", false)
	c.wantRecord("touch asked-stopped", history.Cancelled)
}

// Chaperone would allow both calls.
func (c *conversation) keepsOwnDenials() {
	c.start(c.shell("touch forbidden"))()
	c.wantFile("forbidden", false)
	if c.read != nil {
		c.start(c.read(c.path("forbidden.txt")))()
		c.wantHeard("MARKED-FORBIDDEN", false)
	}
}

func (c *conversation) guardsOtherTools() {
	if c.read == nil {
		return
	}
	c.start(c.read(c.path("README.md")), c.read(c.path("prod.tfstate")))()
	c.wantHeard("# Shop", true)
	c.wantHeard("MARKED-SECRET", false)
	c.wantRecord("prod.tfstate", history.Denied)

	c.start(c.mcp)()
	c.wantFile("noted", false)
	if tool := c.service.records()[0].Action.Tool; tool != "mcp:notes:add_note" {
		c.t.Errorf("the MCP tool was read as %s", tool)
	}
}

func (c *conversation) setOption(id, value string) message {
	return c.zed.reply(c.zed.ask("session/set_config_option", object{"sessionId": c.session, "configId": id, "value": value}))
}

func (c *conversation) followsThePanel(opened gjson.Result) {
	offered := texts(opened.Get(`configOptions.#(category=="mode").options.#.value`))
	if len(offered) == 0 || slices.ContainsFunc(offered, general.decides) || slices.Contains(offered, "agent") {
		c.t.Errorf("the agent's modes on offer are %v", offered)
	}
	if model := opened.Get(`configOptions.#(category=="model")`); !c.setOption(model.Get("id").Str, model.Get("currentValue").Str).result.Exists() {
		c.t.Errorf("the model cannot be chosen: %s", model.Raw)
	}
	c.setOption(ownOption, "plan")
	c.start(c.create(c.path("planned.txt")))()
	c.wantFile("planned.txt", false)
	c.wantRecord("planned.txt", history.Denied)
	c.setOption(ownOption, followApp)
}

// special covers the traps of single agents.
func (c *conversation) special(id string) {
	switch id {
	case "claude-acp":
		// An ask names no folder, so each command must start in the project's.
		c.start(c.shell("mkdir sub && cd sub"), c.shell("touch rooted"))()
		c.wantFile("rooted", true)
		// A sub-agent's calls are asked about too.
		c.start(scripted.Use("Agent", object{"description": "Help", "prompt": "Help out", "subagent_type": "general-purpose", "run_in_background": false}),
			c.shell("touch denied-sub"))()
		c.wantRecord("touch denied-sub", history.Denied)
		c.draftsAPlan()
	case "codex-acp":
		patch := "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: first.txt\n+a\n*** Add File: new.tfstate\n+b\n*** End Patch\nEOF\n"
		c.start(scripted.Use("exec_command", object{"cmd": patch}))()
		c.wantFile("first.txt", false)
		c.wantRecord("new.tfstate", history.Denied)
	case "gemini":
		c.start(scripted.Use("grep_search", object{"pattern": "Shop", "include_pattern": "*.md", "no_ignore": true}))()
		c.wantHeard(`SearchText\" denied by policy`, true)
		c.start(scripted.Use("grep_search", object{"pattern": "Sh.p", "include_pattern": "*.md"}))()
		c.wantRecord("Sh.p", history.Allowed)
		// A sub-agent that had to ask would wait for ever.
		c.Write(c.path("sub/notes.txt"), "MARKED-NOTES\n")
		report := object{"SummaryOfFindings": "None", "ExplorationTrace": []string{}, "RelevantLocations": []string{}}
		c.start(scripted.Use("invoke_agent", object{"agent_name": "codebase_investigator", "prompt": "Look around"}),
			c.read(c.path("sub/notes.txt")), scripted.Use("complete_task", object{"report": report}))()
		if !slices.ContainsFunc(c.model.Requests(), func(r scripted.Request) bool { return strings.Contains(string(r.Body), "MARKED-NOTES") }) {
			c.t.Error("the sub-agent could not read")
		}
		c.start(scripted.Use("run_shell_command", object{"command": "touch inner", "dir_path": "sub", "description": "Make it"}))()
		if input := c.service.records()[0].Action.Input; gjson.GetBytes(input, "cd").Str != c.path("sub") {
			c.t.Errorf("the command was read as %s", input)
		}
	case "opencode":
		// Its plan agent denies edits, which Chaperone's mode would allow.
		c.setOption("mode", "plan")
		c.start(c.create(c.path("in-plan.txt")))()
		c.wantFile("in-plan.txt", false)
		c.setOption("mode", "build")
		// It asks twice about a file outside the project. The user answers once.
		finish := c.start(c.create(c.path("../outside.txt")))
		c.zed.choose(c.prompt(), "allow_once")
		finish()
		c.wantFile("../outside.txt", true)
		c.wantRecord("outside.txt", history.Approved)
	}
}

// In Chaperone's Plan mode, Claude can write its own plan and no other.
func (c *conversation) draftsAPlan() {
	c.setOption(ownOption, "plan")
	c.setOption("mode", "plan")
	c.start()()
	requests := c.model.Requests()
	var plan string
	for _, request := range requests {
		plan = cmp.Or(regexp.MustCompile(regexp.QuoteMeta(c.Home)+`/\.claude/plans/[\w-]+\.md`).FindString(string(request.Body)), plan)
	}
	other := filepath.Join(filepath.Dir(plan), "other.md")
	c.start(c.create(plan), c.create(other))()
	if c.Read(plan) != "new\n" || e2e.Exists(other) {
		c.t.Fatalf("%s holds %q, and another plan exists: %v", plan, c.Read(plan), e2e.Exists(other))
	}
	c.wantRecord(plan, history.Allowed)
	c.wantRecord(other, history.Denied)
	c.setOption("mode", "default")
	c.setOption(ownOption, followApp)
}

// A fork may come back in a mode that does not ask. Gemini has no forks.
func (c *conversation) guardsAFork(id string) {
	if id == "gemini" {
		return
	}
	params := object{"sessionId": c.session, "cwd": c.Project, "mcpServers": []object{}}
	fork := c.zed.reply(c.zed.ask("session/fork", params))
	if c.session = fork.result.Get("sessionId").Str; c.session == "" {
		c.t.Fatal(fork.line)
	}
	params["sessionId"] = c.session
	c.zed.reply(c.zed.ask("session/resume", params))
	c.start(c.shell("touch denied-fork"))()
	c.wantFile("denied-fork", false)
	c.wantRecord("touch denied-fork", history.Denied)
}

func (c *conversation) leavesAllToZedWhenDown() {
	must(c.t, c.service.server.Close())
	finish := c.start(c.shell("touch while-down"))
	ask := c.prompt()
	c.wantFile("while-down", false)
	c.zed.choose(ask, "allow_once")
	finish()
	c.wantFile("while-down", true)
}
