package connect

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"chaperone/settingswatch/zed"
)

// unsandboxedKey is the switch of Zed's sandbox, in agent.sandbox_permissions.
const unsandboxedKey = "allow_unsandboxed"

// Relying reports whether Zed's sandbox is off because the user chose to rely on Chaperone's containment.
func (s *Store) Relying(settings zed.Settings) bool {
	return s.current().Reliance != nil && settings.Sandbox.Unsandboxed
}

// Unguarded says, in a sentence, which model in use does not pass through Chaperone. It is empty if all do.
func (s *Store) Unguarded(settings zed.Settings) string {
	models := s.GuardedModels(settings)
	for _, model := range slices.AppendSeq([]zed.Model{models.Default, models.Subagent}, maps.Values(models.Profiles)) {
		if model.Provider != "" && !models.Guards(model.Provider, model.Model) {
			return fmt.Sprintf("Zed uses a model of %s that does not pass through Chaperone.", model.Provider)
		}
	}
	for _, c := range s.List(settings) {
		if c.Kind == Provider && c.InUse && (!c.Connected() || c.Partly) {
			return fmt.Sprintf("%s is set up in Zed, and not all of its models pass through Chaperone.", c.Title)
		}
	}
	return ""
}

// PlanRely plans to switch Zed's sandbox off until a provider is disconnected, or with on false to put it back.
// The caller sees to it that containment works. Such a plan has no Targets, and is undone by its opposite.
func (s *Store) PlanRely(on bool) (*Plan, error) {
	p, err := s.newPlan(on)
	if err != nil {
		return nil, err
	}
	if !on {
		return p, p.endReliance()
	}
	if why := s.Unguarded(p.zed); why != "" {
		return nil, errors.New(why)
	}
	if p.zed.Sandbox.Unsandboxed {
		return nil, errors.New("the sandbox is off already in Zed's settings")
	}
	r := record{File: s.locations.ZedSettings, Path: []string{"agent", "sandbox_permissions"}, Replaced: map[string]string{}}
	p.next.Reliance = &r
	return p, p.set(r, unsandboxedKey, true)
}

// endReliance gives the switch its former value, unless the user has changed it since.
func (p *Plan) endReliance() error {
	r := p.next.Reliance
	if r == nil {
		return nil
	}
	p.next.Reliance = nil
	value, err := p.value(r.File, r.key(unsandboxedKey))
	if err == nil && value.True() {
		err = p.edit(r.File, r.restore(unsandboxedKey))
		p.notes = append(p.notes, "Zed's own sandbox is switched on again.")
	}
	if err != nil {
		return err
	}
	return p.forget(*r)
}
