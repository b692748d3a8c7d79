package connect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/zed"
)

// A connected agent keeps its ID, environment and defaults. Its command becomes
//
//	chaperone acp --agent ID                    for an agent from Zed's registry
//	chaperone acp --agent ID -- COMMAND ARGS    for a custom one
//
// The entry alone says how to unwrap it, and the user's arguments are never copied.

func (p *Plan) connectAgent(target Connection) error {
	i := slices.IndexFunc(p.zed.AgentServers, func(a zed.AgentServer) bool { return a.ID == target.Name })
	if i < 0 {
		return fmt.Errorf("%s is no longer in Zed's settings", target.Title)
	}
	program, err := program()
	if err != nil {
		return err
	}
	if err := p.unwrap(target.Name); err != nil {
		return err
	}
	layer, _ := p.zed.Layer(p.zed.AgentServers[i].Layer)
	r := record{Kind: Agent, Name: target.Name, File: layer.File, Path: layer.Key("agent_servers", target.Name), Replaced: map[string]string{}}
	entry, err := p.value(r.File, r.Path)
	if err != nil {
		return err
	}
	args := []string{"acp", "--agent", target.Name}
	command, kind := entry.Get("command").Text(), entry.Get("type").Text()
	custom := kind == "custom" || kind == "" && command != ""
	switch {
	case custom && command == "":
		return fmt.Errorf("%s has no command in Zed's settings: give it one first", target.Title)
	case custom:
		args = append(args, "--", command)
	default:
		err = p.set(r, "type", "custom")
		p.notes = append(p.notes, fmt.Sprintf("Chaperone takes over starting and updating %s from Zed. Your login stays.", target.Title))
	}
	if err == nil {
		err = p.set(r, "command", program)
	}
	if err == nil && custom && len(entry.Get("args").Children()) > 0 {
		err = p.edit(r.File, prepend(r.key("args"), args))
	} else if err == nil {
		err = p.set(r, "args", args)
	}
	p.next.Records = append(p.next.Records, r)
	p.notes = append(p.notes, "Restart Zed afterwards: an agent that is already running stays unguarded.",
		"While Chaperone is not running, Zed asks you itself, as before.")
	return err
}

func prepend(path, texts []string) jsonc.Edit {
	return func(text []byte) ([]byte, error) {
		root, err := jsonc.Parse(text)
		if err != nil {
			return nil, err
		}
		list, err := jsonc.Marshal(texts)
		if err != nil {
			return nil, err
		}
		return jsonc.Prepend(root.Get(path...), string(list[1:len(list)-1])), nil
	}
}

func (p *Plan) disconnectAgent(target Connection) error {
	p.notes = append(p.notes, fmt.Sprintf("If %s is running now, it stays under Chaperone until Zed restarts.", target.Title))
	return p.unwrap(target.Name)
}

// unwrap takes Chaperone out of the agent's entry in every layer.
func (p *Plan) unwrap(id string) error {
	r, recorded := p.next.find(Agent, id)
	for _, layer := range p.zed.Layers {
		place := record{File: layer.File, Path: layer.Key("agent_servers", id), Replaced: r.Replaced}
		entry, err := p.value(place.File, place.Path)
		if err == nil && wrapped(entry.Get("command").Text(), entry.Get("args").Texts()) {
			err = p.edit(place.File, place.unwrapEdits(entry)...)
		}
		if err != nil {
			return err
		}
	}
	if !recorded {
		return nil
	}
	return p.forget(r)
}

func (r record) unwrapEdits(entry *jsonc.Node) []jsonc.Edit {
	args := entry.Get("args").Children()
	dashes := slices.IndexFunc(args, func(arg *jsonc.Node) bool { return arg.Text() == "--" })
	if dashes < 0 || dashes == len(args)-1 {
		kind := jsonc.Set(r.key("type"), "registry")
		if _, ok := r.Replaced["type"]; ok {
			kind = r.restore("type")
		}
		return []jsonc.Edit{r.restore("args"), r.restore("command"), kind}
	}

	command := jsonc.Set(r.key("command"), args[dashes+1].Text())
	if former, _ := jsonc.Parse([]byte(r.Replaced["command"])); former.Text() == args[dashes+1].Text() {
		command = r.restore("command")
	}
	if _, ok := r.Replaced["args"]; ok && len(args) == dashes+2 {
		return []jsonc.Edit{r.restore("args"), command}
	}
	// The entry was parsed from the very text that this first edit gets.
	cut := func(text []byte) ([]byte, error) { return jsonc.Cut(text, args[:dashes+2]), nil }
	return []jsonc.Edit{cut, command}
}

// wrapped reports whether a command line is `chaperone acp`.
func wrapped(command string, args []string) bool {
	if len(args) == 0 || args[0] != "acp" {
		return false
	}
	self, _ := os.Executable()
	return command == self || strings.HasPrefix(strings.ToLower(filepath.Base(command)), "chaperone")
}

// program returns the path at which Zed will find Chaperone. The one without a
// window starts faster, and a link on the PATH outlives an update.
func program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find Chaperone's own program: %w", err)
	}
	name := "chaperone"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	beside := filepath.Join(filepath.Dir(self), name)
	info, err := os.Stat(beside)
	if err != nil || !info.Mode().IsRegular() {
		beside = self
	} else if link, err := exec.LookPath(name); err == nil {
		if other, err := os.Stat(link); err == nil && os.SameFile(info, other) {
			return link, nil
		}
	}
	return beside, nil
}
