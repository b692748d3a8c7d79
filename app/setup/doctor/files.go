package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/settingswatch"
	"chaperone/settingswatch/grants"
	"chaperone/settingswatch/jsonc"
)

func (e *exam) zed(context.Context) {
	l := e.Locations
	elsewhere := fmt.Sprintf("set %s to the folder with its settings.json.", settingswatch.ZedDirEnv)
	if !l.ZedFound() {
		e.add(Fault, "Install Zed and start it once, or "+elsewhere, "Zed was not found: there are no settings in %s.", l.ZedDir)
	}
	e.problemsOf(l.ZedSettings, l.ZedGlobal)
	e.fine("Its settings are in %s.", l.ZedDir)
	for _, dir := range l.OtherZedDirs {
		if _, err := os.Stat(filepath.Join(dir, filepath.Base(l.ZedSettings))); err == nil {
			e.add(Note, "If that is the Zed you use, "+elsewhere, "Another Zed has settings in %s, which Chaperone does not read.", dir)
		}
	}
	for _, layer := range e.settings.Zed.Layers {
		if layer.Optional() && !layer.Active && len(layer.Permissions.Tools) > 0 {
			e.add(Note, `If you use it, name it as "zed_channel" or "zed_profile" in the policy.`,
				"Chaperone does not apply the rules in %s, as it cannot tell whether Zed does.", layer.Name)
		}
	}
}

func (e *exam) policy(context.Context) {
	e.problemsOf(e.Locations.Policy)
	for _, dir := range e.settings.Policy.Checkouts {
		if _, err := os.Stat(dir); filepath.IsAbs(dir) && errors.Is(err, fs.ErrNotExist) {
			e.add(Note, "If it has moved, change it under Places.", "The protected checkout %s does not exist.", dir)
		}
	}
	e.fine("The mode is %s. The policy file is %s.", e.mode().Name, e.Locations.Policy)
}

func (e *exam) mode() engine.Mode { return engine.NewPolicy(e.settings.Sources).UserMode().Mode }

func (e *exam) project(context.Context) {
	if e.Project == "" {
		return
	}
	_, problems := new(settingswatch.Projects).For(e.settings, e.Project)
	for _, problem := range problems {
		// What a project may not set costs no protection, and any other slip does.
		if errors.Is(problem, jsonc.ErrRefused) {
			e.report(Note, problem)
		} else {
			e.report(Fault, problem)
		}
	}
}

func (e *exam) problemsOf(files ...string) {
	for _, problem := range e.settings.Problems {
		if slices.Contains(files, problem.File) {
			e.report(Fault, problem)
		}
	}
}

func (e *exam) grants(context.Context) {
	if e.store == nil || !e.Locations.ZedFound() {
		return
	}
	left, err := grants.Check(e.Locations)
	if left > 0 && e.status == nil {
		e.report(Fault, engine.Problem{
			File:    e.Locations.ZedGlobal,
			Message: "A crash left grants behind, so Zed runs those very calls without asking.",
			Fix:     "Start Chaperone, or run `chaperone disconnect`. Either removes them.",
		})
	}
	if e.store.Routing() {
		if problem, ok := errors.AsType[engine.Problem](err); ok {
			problem.Message = "Zed will ask about calls that Chaperone allows, as no grant can be written. " + problem.Message
			e.report(Fault, problem)
		}
		if e.restart == nil {
			e.fine("Chaperone can spare you Zed's prompt for an allowed call.")
		}
	}
}

// history leaves a running service to report on its own database.
func (e *exam) history(context.Context) {
	if e.status != nil {
		return
	}
	store, err := history.OpenReadOnly(e.Locations.Database)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err != nil {
		e.fail(err, "Check that "+e.Locations.Database+" is yours and readable.")
		return
	}
	defer store.Close()
	e.fine("It is in %s.", e.Locations.Database)
}
