package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/api"
)

// The options that the proxy adds to Zed's panel. Zed hides an agent's older
// mode and model pickers once there is any option, so those are offered again as options.
const (
	ownOption         = "chaperone"
	legacyModeOption  = "chaperone-agent-mode"
	legacyModelOption = "chaperone-agent-model"
)

// followApp is the value of ownOption that chooses no mode for the thread.
const followApp = "chaperone:app"

// maxSwitches is how often in one turn an agent is taken out of a mode that it keeps entering.
const maxSwitches = 8

// switchWait is how long a prompt waits for an agent to confirm a mode.
const switchWait = 30 * time.Second

// panel is what Zed's agent panel shows for a session.
type panel struct {
	// mode is the mode of Chaperone's that the user chose here, if any.
	mode string
	// options is the agent's latest list of options. If it has none, legacy stands for its older pickers.
	options []string
	legacy  bool
	// modes is the agent's older list of modes, and current the one it is in.
	modes   []gjson.Result
	current string
	// switching is true while the agent has not confirmed a mode that asks. Until then, held waits.
	switching bool
	switches  int
	held      []string
}

// fetchModes gives the modes on offer. With the service down, those are the built-in ones.
func (p *proxy) fetchModes() []api.Mode {
	ctx, cancel := context.WithTimeout(p.ctx, quickCall)
	defer cancel()
	modes, err := p.service.Modes(ctx)
	if err != nil {
		return api.BuiltinModes()
	}
	return modes
}

// openPanel gives Zed the reply that begins a session, with Chaperone's modes and without those that would replace them.
func (p *proxy) openPanel(s *session, reply message) {
	line, modes, models := reply.line, reply.result.Get("modes"), reply.result.Get("models")
	if !reply.result.IsObject() {
		line = set(line, "result", "{}")
	}
	n := &s.panel
	n.modes, n.current, n.switches = modes.Get("availableModes").Array(), modes.Get("currentModeId").Str, 0
	n.options = raws(reply.result.Get("configOptions").Array())
	if n.legacy = len(n.options) == 0; n.legacy {
		if len(n.modes) > 0 {
			n.options = append(n.options, picker(legacyModeOption, "Mode", "mode", n.current, n.modes, "id"))
		}
		if list := models.Get("availableModels").Array(); len(list) > 0 {
			n.options = append(n.options, picker(legacyModelOption, "Model", "model", models.Get("currentModelId").Str, list, "modelId"))
		}
	}
	p.keepAsking(s)
	if len(n.modes) > 0 {
		line = set(line, "result.modes.availableModes", p.withoutDeciding(n.modes, "id", n.current))
		line = set(line, "result.modes.currentModeId", encode(n.current))
	}
	p.toZed.send(set(line, "result.configOptions", p.shownOptions(s)))
}

func picker(id, name, category, current string, items []gjson.Result, key string) string {
	values := make([]object, len(items))
	for i, item := range items {
		values[i] = object{"value": item.Get(key).Str, "name": item.Get("name").Str, "description": item.Get("description").Value()}
	}
	return encode(object{"id": id, "name": name, "category": category, "type": "select", "currentValue": current, "options": values})
}

func raws(items []gjson.Result) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Raw
	}
	return texts
}

// shownOptions is the whole list of options for Zed.
func (p *proxy) shownOptions(s *session) string {
	shown := slices.Clone(s.panel.options)
	if i := s.panel.modeOption(); i >= 0 {
		option := gjson.Parse(shown[i])
		shown[i] = set(shown[i], "options", p.withoutDeciding(option.Get("options").Array(), "value", option.Get("currentValue").Str))
	}
	values := []object{{"value": followApp, "name": "Chaperone", "description": "Follow the mode set in Chaperone for this project"}}
	for _, mode := range p.modes {
		values = append(values, object{"value": mode.Name, "name": "Chaperone: " + mode.Title, "description": mode.Description})
	}
	return jsonArray(append(shown, encode(object{
		"id": ownOption, "name": "Chaperone", "description": "What runs unasked in this thread",
		"type": "select", "currentValue": cmp.Or(s.panel.mode, followApp), "options": values,
	})))
}

// withoutDeciding leaves out the modes in which the agent decides alone, but for the one it is in.
func (p *proxy) withoutDeciding(modes []gjson.Result, key, current string) string {
	var kept []string
	for _, mode := range modes {
		if group := mode.Get("options"); group.IsArray() {
			kept = append(kept, set(mode.Raw, "options", p.withoutDeciding(group.Array(), key, current)))
		} else if id := mode.Get(key).Str; id == current || !p.agent.decides(id) {
			kept = append(kept, mode.Raw)
		}
	}
	return jsonArray(kept)
}

// modeOption is the index of the option that sets the agent's mode, or -1.
func (n *panel) modeOption() int {
	return slices.IndexFunc(n.options, func(option string) bool {
		return gjson.Get(option, "category").Str == "mode" || gjson.Get(option, "id").Str == "mode"
	})
}

// state gives the agent's mode and those it offers, from its option if it has one.
func (n *panel) state() (current string, offered []string) {
	i := n.modeOption()
	if i < 0 {
		for _, mode := range n.modes {
			offered = append(offered, mode.Get("id").Str)
		}
		return n.current, offered
	}
	for _, value := range gjson.Get(n.options[i], "options").Array() {
		if !value.Get("options").IsArray() {
			offered = append(offered, value.Get("value").Str)
		}
		for _, inner := range value.Get("options.#.value").Array() {
			offered = append(offered, inner.Str)
		}
	}
	return gjson.Get(n.options[i], "currentValue").Str, offered
}

func (n *panel) setCurrent(mode string) {
	n.current = mode
	if i := n.modeOption(); i >= 0 {
		n.options[i] = set(n.options[i], "currentValue", encode(mode))
	}
}

// keepAsking takes the agent out of a mode in which it decides alone. The panel shows the new mode at once.
func (p *proxy) keepAsking(s *session) {
	n := &s.panel
	was, offered := n.state()
	if !p.agent.decides(was) {
		return
	}
	mode := p.agent.askingMode(offered)
	if mode == "" || n.switches >= maxSwitches {
		p.warnOfMode(s)
		return
	}
	n.setCurrent(mode)
	if n.switching {
		return
	}
	n.switching = true
	n.switches++
	method, params := "session/set_mode", object{"sessionId": s.id, "modeId": mode}
	if len(n.modes) == 0 {
		method = "session/set_config_option"
		params = object{"sessionId": s.id, "configId": gjson.Get(n.options[n.modeOption()], "id").Str, "value": mode}
	}
	settled := false
	settle := func(reply message) {
		if settled {
			return
		}
		settled, n.switching = true, false
		if !reply.result.Exists() {
			n.setCurrent(was)
			p.showOptions(s)
			p.warnOfMode(s)
		}
		for _, line := range n.held {
			p.toAgent.send(line)
		}
		n.held = nil
	}
	p.call(method, params, settle)
	time.AfterFunc(switchWait, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		settle(message{})
	})
}

// warnOfMode tells the user, during a turn, if the agent is in a mode in which it may not ask.
func (p *proxy) warnOfMode(s *session) {
	if mode, _ := s.panel.state(); s.turn != nil && p.agent.doubtful(mode) {
		p.sayOnce(s, "The agent is in its own mode \""+mode+"\". What it allows there by itself is not checked.")
	}
}

// afterSwitch sends a line to the agent once it is in a mode that asks.
func (p *proxy) afterSwitch(s *session, line string) {
	if s.panel.switching {
		s.panel.held = append(s.panel.held, line)
	} else {
		p.toAgent.send(line)
	}
}

func (p *proxy) showOptions(s *session) {
	p.toZed.send(set(notification("session/update", object{"sessionId": s.id, "update": object{"sessionUpdate": "config_option_update"}}),
		"params.update.configOptions", p.shownOptions(s)))
}

// optionsChanged takes a new list of the agent's, and gives show the one for Zed.
func (p *proxy) optionsChanged(s *session, options gjson.Result, show func(options string)) {
	if !s.panel.legacy || !empty(options) {
		s.panel.options, s.panel.legacy = raws(options.Array()), false
	}
	p.keepAsking(s)
	show(p.shownOptions(s))
}

func (p *proxy) modeChanged(s *session, mode, line string) {
	s.panel.setCurrent(mode)
	p.keepAsking(s)
	if s.panel.current != mode {
		line = set(line, "params.update.currentModeId", encode(s.panel.current))
	}
	p.toZed.send(line)
	if s.panel.legacy {
		p.showOptions(s)
	}
}

func (p *proxy) refuseMode(m message, mode string) {
	p.toZed.send(failure(m.id, invalidParams,
		"In the mode \""+mode+"\" the agent would decide in Chaperone's place. Choose one of Chaperone's modes instead."))
}

func (p *proxy) setMode(m message) {
	s, mode := p.sessionOf(m), m.params.Get("modeId").Str
	if p.agent.decides(mode) {
		p.refuseMode(m, mode)
		return
	}
	p.replies[m.id] = func(reply message) {
		if reply.result.Exists() {
			s.panel.setCurrent(mode)
		}
		p.toZed.send(reply.line)
	}
	p.afterSwitch(s, m.line)
}

func (p *proxy) setOption(m message) {
	s, id, value := p.sessionOf(m), m.params.Get("configId").Str, m.params.Get("value").Str
	n := &s.panel
	done := func() { p.toZed.send(success(m.id, `{"configOptions":`+p.shownOptions(s)+`}`)) }
	index := func() int {
		return slices.IndexFunc(n.options, func(option string) bool { return gjson.Get(option, "id").Str == id })
	}
	switch {
	case id == ownOption && value == followApp:
		n.mode = ""
		done()
	case id == ownOption && slices.ContainsFunc(p.modes, func(mode api.Mode) bool { return mode.Name == value }):
		n.mode = strings.Clone(value)
		done()
	case id == ownOption:
		p.toZed.send(failure(m.id, invalidParams, "Chaperone offers no mode \""+value+"\". Bypass has to be unlocked in its window first."))
	case (id == "mode" || index() >= 0 && index() == n.modeOption()) && p.agent.decides(value):
		p.refuseMode(m, value)
	case id == legacyModeOption || id == legacyModelOption:
		method, key := "session/set_mode", "modeId"
		if id == legacyModelOption {
			method, key = "session/set_model", "modelId"
		}
		p.replies[m.id] = func(reply message) {
			if i := index(); i >= 0 && reply.result.Exists() {
				n.options[i] = set(n.options[i], "currentValue", encode(value))
				done()
			} else {
				p.toZed.send(reply.line)
			}
		}
		p.afterSwitch(s, request(m.id, method, object{"sessionId": s.id, key: value}))
	default:
		p.replies[m.id] = func(reply message) {
			if list := reply.result.Get("configOptions"); list.IsArray() {
				p.optionsChanged(s, list, func(options string) { reply.line = set(reply.line, "result.configOptions", options) })
			}
			p.toZed.send(reply.line)
		}
		p.afterSwitch(s, m.line)
	}
}
