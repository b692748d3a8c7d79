package doctor

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"chaperone/app/api"
	"chaperone/engine"
	"chaperone/settingswatch"
	"chaperone/settingswatch/reload"
)

// Restart says why Zed must restart, or is nil. A running service, whose status is
// given, knows best: it keeps a Zed following that looks blind from outside.
// routing says whether a provider is connected.
func Restart(l settingswatch.Locations, service *api.Status, routing bool) *engine.Problem {
	if service == nil {
		return look(l).Problem(routing)
	}
	if i := slices.IndexFunc(service.Problems, func(p engine.Problem) bool { return p.Fix == reload.Fix }); i >= 0 {
		return &service.Problems[i]
	}
	return nil
}

// Unread says that Zed may have missed a change, where no running Zed was found to
// look at. It is nil once any program has read the file, as Zed does at its start.
func Unread(l settingswatch.Locations) *engine.Problem {
	for _, f := range look(l).Files() {
		if f.State == reload.Unknown && f.Unconfirmed && reload.ReadsShow(f.Path) && !reload.WasRead(f.Path) {
			return &engine.Problem{Message: "Zed has not yet read the last change of " + filepath.Base(f.Path) + ".", Fix: "If it is running, restart Zed."}
		}
	}
	return nil
}

// AwaitZed waits, after a change of Zed's settings, until it can be told whether Zed has missed it.
func AwaitZed(ctx context.Context, l settingswatch.Locations) {
	const step = 300 * time.Millisecond // Zed reads a file a tenth of a second after it changes
	for deadline := time.Now().Add(reload.PendingFor + step); ctx.Err() == nil && time.Now().Before(deadline); {
		if time.Sleep(step); !look(l).Undecided() {
			return
		}
	}
}

func look(l settingswatch.Locations) reload.Status {
	tracker := reload.Track(l.ZedSettings, l.ZedGlobal)
	defer tracker.Close()
	return tracker.Look()
}

// following finds out whether Zed must restart, for the checks after it too.
func (e *exam) following(ctx context.Context) {
	if e.restart = Restart(e.Locations, e.status, e.store.Routing()); e.restart != nil {
		e.report(Fault, *e.restart)
	} else if Unread(e.Locations) != nil {
		AwaitZed(ctx, e.Locations) // the change may be a grant of this very moment
		if unread := Unread(e.Locations); unread != nil {
			e.report(Note, *unread)
		}
	}
}
