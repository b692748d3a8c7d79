package acp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// hookedCodex is Codex once [hookCodex] has succeeded. It works in the sandbox that
// it has without Chaperone, and its hook brings each command and patch to the proxy.
var hookedCodex = func() *agent {
	a := *codex
	a.deciding = regexp.MustCompile(`^(agent|agent-full-access|auto|full-access)$`)
	a.asking, a.hooked = []string{"workspace-write", "read-only"}, true
	return &a
}()

// hookSeconds is how long Codex waits for the hook, which may wait for a person.
const hookSeconds = 7 * 24 * 60 * 60

// hookCodex has Codex run hook before each command and patch, and block the call if that fails.
//
// Codex runs a hook only if its hash is trusted, so it is started once to learn the
// hash. That also shows whether this Codex, with the user's settings, runs hooks at all.
// None of the user's files change, and no other hook gains trust.
func hookCodex(ctx context.Context, c *Command, hook []string) error {
	config := cmp.Or(c.getenv("CODEX_CONFIG"), "{}")
	if !gjson.Valid(config) {
		return errors.New("CODEX_CONFIG is not JSON")
	}
	line := commandLine(hook...)
	if runtime.GOOS == "windows" {
		line = powerShellLine(hook)
	}
	ours := encode(object{"matcher": "^(Bash|apply_patch)$", "hooks": []object{
		{"type": "command", "command": line, "timeout": hookSeconds, "onFailure": "block"},
	}})
	config = set(config, "hooks.PreToolUse", jsonArray(append(raws(gjson.Get(config, "hooks.PreToolUse").Array()), ours)))
	hooks, err := listCodexHooks(ctx, Command{Args: c.Args, Env: append(slices.Clone(c.Env), "CODEX_CONFIG="+config)})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(hooks, func(listed gjson.Result) bool { return listed.Get("command").Str == line })
	if i < 0 {
		return errors.New("its settings turn hooks off")
	}
	config = set(config, "hooks.state."+gjson.Escape(hooks[i].Get("key").Str), encode(object{"enabled": true, "trusted_hash": hooks[i].Get("currentHash").Str}))
	// A project's settings could turn them off.
	c.Env = append(c.Env, "CODEX_CONFIG="+set(config, `features\.hooks`, "true"))
	return nil
}

func powerShellLine(words []string) string {
	line := "&"
	for _, word := range words {
		line += " '" + strings.ReplaceAll(word, "'", "''") + "'"
	}
	return line + "; exit $LASTEXITCODE"
}

// listCodexHooks starts Codex for long enough to ask which hooks CODEX_CONFIG gives it, outside any project.
func listCodexHooks(ctx context.Context, c Command) ([]gjson.Result, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := c.build(ctx)
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, toUs := io.Pipe()
	cmd.Stdout = toUs
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() { toUs.CloseWithError(cmd.Wait()) }()
	defer out.Close()
	defer in.Close()
	lines := bufio.NewReader(out)
	call := func(method string, params object) gjson.Result {
		fmt.Fprintln(in, request(encode(method), method, params))
		for {
			line, err := lines.ReadString('\n')
			if m := parse(line); err != nil || m.method == "" && m.id == encode(method) {
				return m.result
			}
		}
	}
	var major, minor int
	version := call("initialize", object{"protocolVersion": 1, "clientCapabilities": object{}}).Get("agentInfo.version").Str
	// An older Codex may not tell the hook a command's folder, or may run a call whose hook has failed.
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || slices.Compare([]int{major, minor}, []int{2, 14}) < 0 {
		return nil, errors.New("that takes codex-acp 2.14 or later")
	}
	hooks := call("_codex/hooks/list", object{"cwd": home}).Get("hooks")
	if !hooks.IsArray() {
		return nil, errors.New("it did not list its hooks")
	}
	return hooks.Array(), nil
}

// hookCall is what Codex tells its PreToolUse hook.
type hookCall struct {
	Session string `json:"session_id"`
	ID      string `json:"tool_use_id"`
	// Parent is the ID of the command in which Codex has found this patch.
	Parent     string `json:"parent_tool_use_id"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`
	Tool       string `json:"tool_name"`
	Input      struct {
		Command string `json:"command"`
	} `json:"tool_input"`

	// arguments are the model's own, if the transcript has them.
	arguments gjson.Result
}

// transcriptTail is how much of a transcript's end is searched for a call.
const transcriptTail = 2 << 20

// readTranscript finds the command's other arguments. Neither the hook's input nor
// Codex's ask says whether a command is to leave the sandbox.
func (h *hookCall) readTranscript() {
	file, err := os.Open(h.Transcript)
	if err != nil {
		return
	}
	defer file.Close()
	// A shorter file is read from its start.
	_, _ = file.Seek(-transcriptTail, io.SeekEnd)
	tail, _ := io.ReadAll(io.LimitReader(file, 2*transcriptTail))
	for line := range bytes.Lines(tail) {
		if !bytes.Contains(line, []byte(h.ID)) {
			continue
		}
		// A result under this ID belongs to an earlier call, and so does all before it.
		if item := gjson.GetBytes(line, "payload"); gjson.GetBytes(line, "type").Str == "response_item" && item.Get("call_id").Str == h.ID {
			h.arguments = gjson.Parse(item.Get("arguments").Str)
		}
	}
	if h.arguments.Get("cmd").Str != h.Input.Command {
		h.arguments = gjson.Result{}
	}
}

// read translates the call, and gives it as Zed would show it. With retries, Codex may
// ask to run a command again outside the sandbox, as it can in a profile of the user's.
func (h hookCall) read(v view, retries bool) (r reading, card object) {
	card = object{"toolCallId": cmp.Or(h.Parent, h.ID), "status": "pending"}
	patch := h.Input.Command
	if h.Tool != "apply_patch" {
		patch = patchIn(h.Input.Command)
	}
	shell := h.arguments.Get("shell").Str
	oddShell := shell != "" && !usualShell.MatchString(filepath.ToSlash(shell))
	if h.Tool == "apply_patch" || patch != "" && !oddShell {
		files := parsePatch(patch, h.Dir)
		card["kind"], card["title"], card["content"] = "edit", "Edit files", files.diffs()
		return files.read(v), card
	}
	card["kind"], card["title"], card["rawInput"] = "execute", h.Input.Command, object{"command": h.Input.Command, "cwd": h.Dir}
	r = does(v.terminal(h.Input.Command, h.Dir, systemShell()))
	if !h.arguments.Exists() {
		// If it is to leave the sandbox, Codex's own ask follows, and is judged as that.
		return r, card
	}
	wanted := h.arguments.Get("sandbox_permissions").Str
	leaves := wanted != "" && wanted != "use_default"
	if leaves {
		r.calls[0] = unsandboxed(r.calls[0])
		card["content"] = []object{{"type": "content", "content": object{"type": "text", "text": "This would run outside Codex's sandbox."}}}
	}
	if oddShell {
		r = r.unsure("Codex would give the command to " + clip(shell, 200) + " in place of a shell.")
	}
	if leaves || !retries {
		// Codex also asks about commands that stay inside, such as rm -rf.
		r.same = sameCommand(h.Input.Command, h.Dir)
	}
	return r, card
}

var usualShell = regexp.MustCompile(`^((/usr|/usr/local|/opt/homebrew)?/bin/)?(sh|bash|zsh)$|^(?i:pwsh|powershell)(\.exe)?$`)
