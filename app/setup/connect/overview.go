package connect

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/settingswatch"
	"chaperone/settingswatch/zed"
)

// Overview is what is guarded at this moment. [Store.List] and [Store.Guard] say only where Zed's settings lead.
type Overview struct {
	Connections []Connection
	Guard       Guard
}

// Overview calls nothing guarded that a fault of Zed's files, or of the running service, cuts off.
// Of the service's problems it heeds those about the store, which are the gateway's, and those about the socket.
func (s *Store) Overview(settings *settingswatch.Snapshot, problems []engine.Problem) Overview {
	list := s.List(settings.Zed)
	for _, problem := range problems {
		for i := range list {
			if c := &list[i]; c.Connected() && problem.File == map[Kind]string{Provider: s.path, Agent: s.locations.Socket}[c.Kind] {
				c.State, c.Status, c.Fix = Broken, problem.Message, problem.Fix
			}
		}
	}
	fault := s.unusableFile(settings)
	if fault == nil {
		return Overview{list, s.guard(settings.Zed, list)}
	}
	for i := range list {
		c := &list[i]
		// The hosted provider is only assumed, for want of a model in the settings.
		c.Current, c.InUse = false, c.InUse && (!c.Hosted || c.CanDisconnect)
		if c.CanDisconnect {
			c.State, c.Status, c.Fix, c.CanConnect = Broken, fault.Message, fault.Fix, false
		}
	}
	return Overview{list, Guard{Unknown: true, Why: fault.Message, Fix: fault.Fix}}
}

// unusableFile describes a settings file that Zed does not go by, or is nil.
func (s *Store) unusableFile(settings *settingswatch.Snapshot) *engine.Problem {
	const outcome = ", so Chaperone cannot tell which model Zed uses, or what is guarded."
	if problem := s.brokenZedFile(settings); problem != nil {
		fix := "Mend the file and save it."
		if problem.Line > 0 {
			fix = fmt.Sprintf("Mend line %d and save the file.", problem.Line)
		}
		return &engine.Problem{Message: "Zed's " + filepath.Base(problem.File) + " cannot be read" + outcome, Fix: fix}
	}
	for _, layer := range settings.Zed.Layers {
		if layer.IgnoredByZed {
			return &engine.Problem{Message: "Zed ignores its " + filepath.Base(layer.File) + outcome, Fix: saveWithoutBOM}
		}
	}
	return nil
}

const saveWithoutBOM = `Save it as "UTF-8", not as "UTF-8 with BOM".`

func (s *Store) brokenZedFile(settings *settingswatch.Snapshot) *engine.Problem {
	for _, problem := range settings.Problems {
		if problem.Broken && problem.File != s.locations.Policy {
			return &problem
		}
	}
	return nil
}

// Until is [Guard.Until] for every connection too.
func (o Overview) Until(restart *engine.Problem) Overview {
	if restart == nil {
		return o
	}
	list := slices.Clone(o.Connections)
	for i := range list {
		if c := &list[i]; c.Connected() {
			c.State, c.Status, c.Fix = Waiting, restart.Message, restart.Fix
		}
	}
	return Overview{list, o.Guard.Until(restart)}
}

// unguardedModels says, a sentence each, which models that Zed takes besides the current one are not guarded.
func (s *Store) unguardedModels(settings zed.Settings) (sentences []string) {
	models := s.GuardedModels(settings)
	add := func(model zed.Model, format string, args ...any) {
		if model.Provider != "" && !models.Guards(model.Provider, model.Model) {
			sentences = append(sentences, fmt.Sprintf(format, append(args, strings.Trim(model.Provider+"/"+model.Model, "/"))...))
		}
	}
	add(models.Subagent, "Sub-agents use %s, which is not guarded, so Chaperone refuses to start them on it.")
	for _, name := range slices.Sorted(maps.Keys(models.Profiles)) {
		add(models.Profiles[name], "Zed's agent profile %q uses %s, which is not guarded.", name)
	}
	return sentences
}
