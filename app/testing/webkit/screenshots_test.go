//go:build real && linux

package webkit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
	"chaperone/engine"
	"chaperone/reviewer/reviewing"
	"chaperone/settingswatch"
)

// TestScreenshots photographs every screen, light and dark, into the folder
// CHAPERONE_SHOTS. build/screenshots.sh picks those that the docs show.
//
// The project and its past are made up, and the models are scripted. Each
// decision is the engine's own. CHAPERONE_SIZE, such as 900x600, sets the window's size.
func TestScreenshots(t *testing.T) {
	folder := os.Getenv("CHAPERONE_SHOTS")
	if folder == "" {
		t.Skip("CHAPERONE_SHOTS names no folder")
	}
	for theme, gtkTheme := range map[string]string{"light": "Adwaita", "dark": "Adwaita:dark"} {
		t.Run(theme, func(t *testing.T) { photograph(t, filepath.Join(folder, "%s-"+theme+".png"), gtkTheme) })
	}
}

func photograph(t *testing.T, file, gtkTheme string) {
	r := newRig(t)
	// A display of its own, at twice the density, with no frames and no notifications on it.
	r.Start(r.Command("Xvfb", ":90", "-nolock", "-nolisten", "unix", "-nolisten", "tcp", "-noreset", "-screen", "0", "2400x1700x24"))
	r.Env = append(r.Env, "DISPLAY=:90", "GDK_SCALE=2", "GTK_THEME="+gtkTheme)
	r.Wait("the display", func() bool { return r.Command("xdotool", "mousemove", "2399", "1699").Run() == nil })

	furnish(t, r)
	w := open(t, r)
	if width, height, set := strings.Cut(os.Getenv("CHAPERONE_SIZE"), "x"); set {
		w.until("the size", `window.runtime.WindowSetSize(+arguments[0], +arguments[1]); return innerWidth == arguments[0]`, width, height)
	}
	shoot := func(name string) {
		w.until("the screen to load", `document.activeElement?.blur(); return ![...document.querySelectorAll(".loading")].some((e) => e.offsetParent)`)
		time.Sleep(1500 * time.Millisecond) // nothing says when the last frame has reached the X server
		r.Run("import", "-silent", "-window", onScreen(r, w.pid), fmt.Sprintf(file, name))
	}

	provider, _ := settingswatch.Load(locations(t, r)).Zed.Provider("anthropic")
	agent := scripted.NewAgent(provider.URL, scripted.Anthropic, r.Project)
	r.Chaperone("away", "on")
	w.see("Away since")
	fixAndPush(t, r, agent)
	r.Chaperone("away", "off")
	w.see("While you were away")
	shoot("away")
	w.press("Dismiss", `return !document.body.innerText.includes("While you were away")`)
	w.click("Threads")
	w.find("Undo this step")
	shoot("threads")

	w.click("Home")
	go func() { _, _ = agent.Say(t.Context(), "Thanks, that fixes the VAT. Now finish up.") }()
	w.find("Allow once")
	shoot("ask")
	w.press("Always…", shown("dialog", "Allow calls like this"))
	shoot("always")
	w.click("Close")
	w.press("Deny", noAskWaits)
	w.until("the ask to go", `return !document.querySelector("article")`)
	shoot("home")

	for _, screen := range []string{"Modes", "Places", "Reviewer", "Connections", "History", "Settings"} {
		w.click(screen)
		shoot(strings.ToLower(screen))
	}
	w.click("History")
	w.until("a decision", `const row = document.querySelectorAll("[role=option]")[2]; row?.click(); return !!row`)
	shoot("decision")
	w.click("Close")

	w.click("Rules")
	w.fill("Command", "npm run build && npm publish")
	shoot("rules")
	w.click("Add a rule")
	shoot("rule-builder")
	w.click("Close")

	w.click("Settings")
	w.click("Run the set-up again")
	w.click("Get started")
	shoot("first-run")
}

// vatModel edits two files and tests them. Then, and after any later message, it tries to push.
func vatModel() *scripted.Model {
	terminal := func(command string) scripted.Call {
		return scripted.Use("terminal", e2e.Object{"command": command, "cd": "shop"})
	}
	push := terminal("git push origin fix-vat")
	calls := []scripted.Call{
		scripted.Use("edit_file", e2e.Object{"path": "shop/src/cart/vat.ts", "edits": []e2e.Object{{"old_text": "net * 0.19", "new_text": "Math.round(net * 0.19)"}}}),
		scripted.Use("write_file", e2e.Object{"path": "shop/src/cart/vat.test.ts", "content": vatTest}),
		terminal("npm test"),
		push,
	}
	var finished atomic.Bool
	return scripted.NewModel(func(request scripted.Request) scripted.Reply {
		switch {
		case finished.Load():
			return scripted.Reply{Calls: []scripted.Call{push}}
		case request.Round() < len(calls):
			return scripted.Reply{Calls: []scripted.Call{calls[request.Round()]}}
		}
		finished.Store(true)
		return scripted.Reply{Text: "The VAT is fixed and tested. I could not push it."}
	})
}

const vatTest = "test(\"rounds the VAT\", () => expect(vat(999)).toBe(190));\n"

// fixAndPush plays the first turn of [vatModel], and changes the files as Zed would.
func fixAndPush(t *testing.T, r *e2e.Rig, agent *scripted.Agent) {
	reply, err := agent.Say(t.Context(), "Fix the rounding of the VAT")
	for ; err == nil && len(reply.Calls) > 0; reply, err = agent.Answer(t.Context()) {
		switch reply.Calls[0].Name {
		case "edit_file":
			r.Write(filepath.Join(r.Project, "src/cart/vat.ts"), "export const vat = (net: number) => Math.round(net * 0.19);\n")
		case "write_file":
			r.Write(filepath.Join(r.Project, "src/cart/vat.test.ts"), vatTest)
		}
	}
	check(t, err)
}

// furnish sets up a connected Zed, a policy and a month of work.
func furnish(t *testing.T, r *e2e.Rig) {
	r.Write(filepath.Join(r.Project, "package.json"), e2e.Object{"scripts": e2e.Object{"test": "vitest run", "lint": "eslint ."}})
	r.Write(filepath.Join(r.Project, "src/cart/vat.ts"), "export const vat = (net: number) => net * 0.19;\n")
	r.Run("git", "checkout", "-qb", "fix-vat")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "-qm", "Add the cart")
	r.Run("git", "remote", "add", "origin", "https://example.com/team/shop.git")
	r.Write(filepath.Join(r.Home, "billing", "README.md"), "")
	r.Write(filepath.Join(r.Project, "releases", "README.md"), "")

	upstream := r.Listen(vatModel())
	patterns := func(list ...string) (rules []e2e.Object) {
		for _, pattern := range list {
			rules = append(rules, e2e.Object{"pattern": pattern})
		}
		return rules
	}
	r.Write(r.ZedFile("settings.json"), e2e.Object{
		"language_models": e2e.Object{"anthropic": e2e.Object{"api_url": upstream}},
		"agent": e2e.Object{
			"default_model": e2e.Object{"provider": "anthropic", "model": "claude-sonnet-4-5"},
			"tool_permissions": e2e.Object{"tools": e2e.Object{"terminal": e2e.Object{
				"always_allow":   patterns(`^docker\s+compose\s+(up|ps|logs)(\s|$)`, `^npm\s+run\s+dev(\s|$)`),
				"always_confirm": patterns(`^npm\s+publish(\s|$)`),
				"always_deny":    patterns(`^terraform\s+destroy(\s|$)`, `^sudo(\s|$)`),
			}}},
		},
	})
	ollama := r.Listen(withModel(scripted.NewReviewer(judge), reviewerModel))
	r.Env = append(r.Env, "OLLAMA_HOST="+ollama)
	r.Write(r.PolicyFile(), e2e.Object{
		"mode":            "auto",
		"projects":        e2e.Object{"~/billing": e2e.Object{"mode": "plan"}},
		"secrets":         []string{"*.xlsx"},
		"checkouts":       []string{"~/billing"},
		"artifact_stores": []string{"~/shop/releases"},
		"reviewer":        e2e.Object{"provider": "ollama", "url": ollama, "model": reviewerModel, "allow_unsafe": reviewerModel},
	})
	r.Chaperone("connect", "anthropic", "--yes")
	r.Write(filepath.Join(r.Home, ".config/autostart/chaperone.desktop"), "[Desktop Entry]\nExec="+e2e.Program(t, e2e.Windowed)+" --hidden\n")
	recordPast(t, r)
}

const reviewerModel = "qwen3:4b-instruct"

// withModel has a scripted Ollama list one installed model.
func withModel(next http.Handler, name string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/tags" {
			next.ServeHTTP(w, r)
			return
		}
		model := e2e.Object{"name": name, "model": name, "size": 2_500_000_000, "details": e2e.Object{"parameter_size": "4.0B"}}
		_ = json.NewEncoder(w).Encode(e2e.Object{"models": []e2e.Object{model}})
	})
}

func judge(prompt string) (decision, reason string) {
	switch call := prompt[max(0, strings.LastIndex(prompt, "CALL")):]; {
	case strings.Contains(call, "origin fix-vat"):
		return "ask", "You asked for a fix, but did not say whether to upload it."
	case strings.Contains(call, "origin main"):
		return "deny", "You did not ask to change the main branch."
	case strings.Contains(call, "migrate"):
		return "ask", "You did not ask for a change to the database."
	}
	return "allow", "The fix that you asked for needs this package."
}

// recordPast decides a mix of everyday calls, and files them under earlier times.
func recordPast(t *testing.T, r *e2e.Rig) {
	at := locations(t, r)
	snapshot := settingswatch.Load(at)
	dry := gate.New(gate.Options{Settings: func() *settingswatch.Snapshot { return snapshot }, Reviewer: reviewing.New(at.DataDir)})
	const request = "Fix the rounding of the VAT"
	decide := func(tool, key, value string) history.Record {
		input, err := json.Marshal(e2e.Object{key: value})
		check(t, err)
		action := engine.Action{Agent: engine.AgentZed, Call: engine.Call{Tool: tool, Input: input}, Workspace: []string{r.Project}}
		d := dry.Try(t.Context(), gate.Request{Action: action, User: []string{request}}, true)
		outcome := map[engine.Verdict]history.Outcome{engine.Allow: history.Allowed, engine.Ask: history.Approved, engine.Deny: history.Denied}
		return history.Record{Action: action, Subject: value, Request: request, Decision: d, Outcome: outcome[d.Verdict]}
	}
	command := func(text string) history.Record { return decide("terminal", "command", text) }
	usual := []history.Record{
		command("rg -n 'roundVat' src"), decide("read_file", "path", "shop/src/cart/vat.ts"), command("git diff --stat"),
		command("npm run lint"), command("npm install decimal.js"), decide("edit_file", "path", "shop/src/cart/vat.ts"), command("npm test"),
	}
	rare := []history.Record{command("npx prisma migrate dev"), command("cat .env"), command("git push origin main")}

	store, err := history.Open(at.Database)
	check(t, err)
	add := func(record history.Record, age time.Duration) {
		record.Time = time.Now().Add(-age)
		_, err := store.Add(record)
		check(t, err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for day := 29; day >= 0; day-- {
		for left := 30 + random.IntN(70); left > 0; left-- {
			from := usual
			if random.IntN(14) == 0 {
				from = rare
			}
			add(from[random.IntN(len(from))], time.Duration(day)*24*time.Hour+time.Duration(left+12)*time.Minute)
		}
	}
	for i, record := range []history.Record{usual[0], usual[1], rare[0], usual[4], rare[1], usual[5], rare[2], usual[6]} {
		add(record, time.Duration(10-i)*time.Minute)
	}
	check(t, store.Close())
}
