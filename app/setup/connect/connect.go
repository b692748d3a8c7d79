package connect

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/settingswatch/jsonc"
)

// PlanConnect plans to route a provider or an agent through Chaperone. The name
// is a [Connection]'s Name or Key; without one, it is the current model's provider,
// unless that is the hosted one, which must be chosen by name.
// The plan is empty for what is connected already.
func (s *Store) PlanConnect(name string) (*Plan, error) {
	p, err := s.newPlan(true)
	if err != nil {
		return nil, err
	}
	if name == "" {
		guard := s.Guard(p.zed)
		if guard.Connection == nil || guard.Connection.State == Unroutable {
			return nil, errors.New(guard.Why + " " + guard.Fix)
		}
		if c := guard.Connection; c.Hosted && c.CanConnect && !c.CanDisconnect {
			return nil, errors.New("the current model is one of Zed's hosted ones, and connecting those has a catch: see it with `chaperone connect zed.dev`")
		}
		name = guard.Connection.Key
	}
	target, err := pick(s.List(p.zed), name)
	switch {
	case err != nil:
		return nil, err
	case target.State == Unroutable, target.hindered:
		return nil, errors.New(target.Status + " " + target.Fix)
	case target.Connected():
		return p, nil
	}
	p.Targets = []Connection{target}
	if target.Kind == Agent {
		err = p.connectAgent(target)
	} else {
		err = p.connectProvider(target)
	}
	if err != nil {
		return nil, err
	}
	if r, _ := p.next.find(target.Kind, target.Name); p.ignoredByZed(r.File) {
		p.notes = append(p.notes, "Zed ignores "+filepath.Base(r.File)+" while it starts with a byte-order mark. "+saveWithoutBOM)
	}
	return p, nil
}

// PlanDisconnect plans to end one connection or, without a name, all. Where
// nothing else has changed it restores the settings byte for byte; edits made
// since are kept. It also removes a gateway's URL that the store does not know.
func (s *Store) PlanDisconnect(name string) (*Plan, error) {
	p, err := s.newPlan(false)
	if err != nil {
		return nil, err
	}
	targets := s.List(p.zed)
	if name != "" {
		target, err := pick(targets, name)
		if err != nil {
			return nil, err
		}
		targets = []Connection{target}
	}
	for _, target := range targets {
		if _, recorded := p.base.find(target.Kind, target.Name); !recorded && !target.CanDisconnect {
			continue
		}
		if target.Kind == Agent {
			err = p.disconnectAgent(target)
		} else if err = p.endReliance(); err == nil {
			err = p.disconnectProvider(target)
		}
		// One URL that only the user can put back must not keep the others connected.
		if lost, ok := errors.AsType[lostURL](err); ok && name == "" {
			p.notes = append(p.notes, lost.Error())
			continue
		}
		if err != nil {
			return nil, err
		}
		p.Targets = append(p.Targets, target)
	}
	return p, nil
}

// pick finds a connection by its key, name or title. Of a provider and an agent
// with one name, the one in use is meant.
func pick(list []Connection, name string) (Connection, error) {
	found := slices.DeleteFunc(slices.Clone(list), func(c Connection) bool {
		return !slices.ContainsFunc([]string{c.Key, c.Name, c.Title, c.section}, func(s string) bool { return s != "" && strings.EqualFold(s, name) })
	})
	for _, prefer := range []func(Connection) bool{
		func(c Connection) bool { return c.Key == name || c.Name == name },
		func(c Connection) bool { return c.InUse },
	} {
		if slices.ContainsFunc(found, prefer) {
			found = slices.DeleteFunc(found, func(c Connection) bool { return !prefer(c) })
		}
	}
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		var names []string
		for _, c := range list {
			names = append(names, c.Name)
		}
		if nearest, slips := jsonc.Nearest(name, names); slips <= 3 {
			return Connection{}, fmt.Errorf("no provider or agent in Zed is named %q: did you mean %q?", name, nearest)
		}
		return Connection{}, fmt.Errorf("no provider or agent in Zed is named %q: add it in Zed first, or see `chaperone connect --list`", name)
	}
	return Connection{}, fmt.Errorf("%q names more than one thing: use %s or %s", name, found[0].Key, found[1].Key)
}
