//go:build real && linux

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chaperone/app/testing/scripted"
)

// providers holds the name that each dialect has in Zed's settings, and its model.
var providers = map[scripted.Dialect]struct{ name, model string }{
	scripted.Chat:      {"openai", "scripted-chat"},
	scripted.Responses: {"openai", "scripted-responses"},
	scripted.Anthropic: {"anthropic", scripted.ModelName},
	scripted.Ollama:    {"ollama", scripted.ModelName},
	scripted.Google:    {"google", scripted.ModelName},
}

// ZedSettings returns settings that keep Zed quiet, point four providers at the
// scripted model at url, and start threads in the given dialect. Permissions
// stay at Zed's defaults. Objects in extra are merged in.
func ZedSettings(url string, dialect scripted.Dialect, extra Object) Object {
	model := func(name string) Object { return Object{"name": name, "max_tokens": 200000} }
	openAI := func(d scripted.Dialect) Object {
		return merge(model(providers[d].model), Object{"capabilities": Object{"chat_completions": d == scripted.Chat}})
	}
	return merge(Object{
		"server_url": "http://127.0.0.1:9", "auto_update": false, "auto_install_extensions": Object{"html": false},
		"telemetry": Object{"diagnostics": false, "metrics": false}, "session": Object{"trust_all_worktrees": true},
		"enable_language_server": false, "cursor_blink": false, "restore_on_startup": "none", "prettier": Object{"allowed": false},
		"agent": Object{
			"default_model": Object{"provider": providers[dialect].name, "model": providers[dialect].model},
			"default_width": 640, "notify_when_agent_waiting": "never",
		},
		"language_models": Object{
			"openai":    Object{"api_url": url + "/v1", "available_models": []Object{openAI(scripted.Chat), openAI(scripted.Responses)}},
			"anthropic": Object{"api_url": url, "available_models": []Object{model(scripted.ModelName)}},
			"google":    Object{"api_url": url, "available_models": []Object{model(scripted.ModelName)}},
			"ollama":    Object{"api_url": url},
		},
	}, extra)
}

func merge(base, extra Object) Object {
	merged := maps.Clone(base)
	for key, value := range extra {
		below, isObject := merged[key].(Object)
		if above, ok := value.(Object); ok && isObject {
			value = merge(below, above)
		}
		merged[key] = value
	}
	return merged
}

// The keys that the rig binds in Zed.
const (
	KeyNewThread = "F6"
	// KeyAllow and KeyReject answer Zed's own prompt, and do nothing without one.
	KeyAllow  = "F7"
	KeyReject = "F8"
)

// Zed is a running editor.
type Zed struct {
	*Rig
	*process
}

// process belongs to the test that started it, also when a subtest starts it again.
type process struct {
	start func() (stop func())
	stop  func()
}

// In returns the editor for a subtest.
func (z *Zed) In(t testing.TB) *Zed { return &Zed{z.Rig.In(t), z.process} }

// StartZed opens a folder in Zed with the settings that are on disk. bindings
// adds keys, such as "f9", to those of the rig.
func (r *Rig) StartZed(folder string, bindings Object) *Zed {
	r.t.Helper()
	r.Desktop()
	bindings = merge(Object{"f6": "agent::NewThread", "f7": "agent::AllowOnce", "f8": "agent::RejectOnce"}, bindings)
	r.Write(r.ZedFile("keymap.json"), []Object{{"bindings": bindings}})
	program := Tool(r.t, "zed", "lib/zed/zed-editor")

	r.t.Cleanup(func() { r.showOnFailure("Zed's log", filepath.Join(r.Home, ".local/share/zed/logs/Zed.log")) })
	z := &Zed{r, &process{start: func() func() {
		cmd := r.Command(program, folder)
		cmd.Env = slices.Concat(r.zedEnv(), []string{
			"OPENAI_API_KEY=" + scripted.Key, "ANTHROPIC_API_KEY=" + scripted.Key, "GEMINI_API_KEY=" + scripted.Key,
		}, r.Env)
		return r.Start(cmd)
	}}}
	z.open()
	return z
}

// zedEnv is what Zed needs to run here, as root and with no graphics card.
func (r *Rig) zedEnv() []string {
	drivers, err := filepath.Glob(Tool(r.t, "zed", "share/vulkan/icd.d") + "/lvp_icd.*.json")
	r.must(err)
	return []string{"ZED_ALLOW_EMULATED_GPU=1", "ZED_ALLOW_ROOT=true", "VK_ICD_FILENAMES=" + strings.Join(drivers, ":")}
}

// InstallZedCommand puts the zed command where Zed's installer does, for the programs that start after this.
func (r *Rig) InstallZedCommand() {
	r.t.Helper()
	r.must(os.Symlink(Tool(r.t, "zed", "bin/zed"), filepath.Join(r.mkdir(filepath.Join(r.Home, ".local/bin")), "zed")))
	r.Env = append(r.Env, r.zedEnv()...)
}

// open starts Zed and waits for its window. On a busy machine Zed can hang before it has one.
func (z *Zed) open() {
	z.t.Helper()
	for range 4 {
		if z.stop = z.start(); Within(30*time.Second, z.activate) {
			return
		}
		z.t.Log("Zed showed no window")
		z.stop()
	}
	z.t.Fatal("Zed does not start")
}

// Stop ends Zed before the test does.
func (z *Zed) Stop() { z.stop() }

// Restart is for a Zed that has stalled, as it can on two cores. It opens the first folder again.
func (z *Zed) Restart() {
	z.t.Helper()
	z.t.Log("Zed has stalled, and is started again")
	z.Screenshot("stalled")
	z.stop()
	z.open()
}

// Focus gives Zed's window the keyboard.
func (z *Zed) Focus() {
	z.t.Helper()
	z.Wait("Zed's window", z.activate)
}

func (z *Zed) activate() bool {
	return z.Command("timeout", "10", "xdotool", "search", "--onlyvisible", "--class", "zed", "windowactivate", "--sync").Run() == nil
}

// Press presses keys, named as xdotool names them.
func (z *Zed) Press(keys ...string) {
	z.t.Helper()
	z.Run("xdotool", append([]string{"key"}, keys...)...)
}

// PressUntil presses a key again and again until done, as nothing tells when Zed is ready for it.
func (z *Zed) PressUntil(key, what string, done func() bool) {
	z.t.Helper()
	z.Wait(what, func() bool {
		z.Press(key)
		return Within(time.Second, done)
	})
}

// Type types text.
func (z *Zed) Type(text string) {
	z.t.Helper()
	z.Run("xdotool", "type", "--delay", "0", "--", text)
}

// Send types a message into the open thread and sends it.
func (z *Zed) Send(message string) {
	z.t.Helper()
	z.Type(message)
	z.Press("Return")
}

// InNewThread opens a thread and calls say, which reports whether its message reached
// the model whole. Nothing tells when the thread's editor is ready, so each new attempt
// waits longer first, and gives say longer to wait.
//
// Zed has one background worker for each core, and a cancelled search blocks one until
// another is free. With two cores it can so stall for good, and is then started again.
func (z *Zed) InNewThread(what string, say func(wait time.Duration) bool) {
	z.t.Helper()
	for attempt := range 9 {
		if attempt > 0 && attempt%3 == 0 {
			z.Restart()
		}
		patience := time.Duration(1 + attempt%3 + attempt/3)
		z.Focus()
		z.Press(KeyNewThread)
		time.Sleep(patience * 700 * time.Millisecond)
		if say(patience * 8 * time.Second) {
			return
		}
	}
	z.Screenshot("failed")
	z.t.Fatalf("the message never reached the model: %s", what)
}

// Chat sends a message in a new thread and waits until it reaches the model.
func (z *Zed) Chat(model *scripted.Model, message string) {
	z.t.Helper()
	z.InNewThread(message, func(wait time.Duration) bool {
		z.Send(message)
		return Within(wait, func() bool { _, ok := Round(model, message, 0); return ok })
	})
}

// Round returns the agent's request that follows so many rounds of tool results after a message.
func Round(model *scripted.Model, message string, round int) (scripted.Request, bool) {
	for _, request := range model.Requests() {
		if len(request.Tools) > 0 && request.Prompt() == message && request.Round() == round {
			return request, true
		}
	}
	return scripted.Request{}, false
}

// Await waits for a [Round].
func (r *Rig) Await(model *scripted.Model, message string, round int) (request scripted.Request) {
	r.t.Helper()
	r.Wait("the results for: "+message, func() (ok bool) {
		request, ok = Round(model, message, round)
		return ok
	})
	return request
}
