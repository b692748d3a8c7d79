package doctor_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"chaperone/app/service"
	"chaperone/app/setup/doctor"
	"chaperone/settingswatch"
	"chaperone/settingswatch/reload"
	"chaperone/settingswatch/reload/reloadtest"
)

func TestBlindZedIsAFaultUntilItRestarts(t *testing.T) {
	l, store := installation(t)
	connectCurrent(t, store)
	store.Seen("ollama")
	zed := reloadtest.Start(t, l.Home)
	text, err := os.ReadFile(l.ZedGlobal)
	must(t, err)
	must(t, settingswatch.WritePrivate(l.ZedGlobal, text))
	time.Sleep(reload.PendingFor)
	const blind = "fault Connections: Zed has stopped reading global_settings.json"
	examine(t, l, blind)

	running, err := service.Start(t.Context(), service.Options{Locations: l, Version: "2"})
	must(t, err)
	defer running.Close()
	report := examine(t, l, blind, "Ollama is connected, but Zed must restart")
	if strings.Contains(report, "is guarded") || strings.Contains(report, "ok Grants") || strings.Count(report, "fault ") != 1 {
		t.Errorf("got\n%s", report)
	}

	zed.Quit()
	reloadtest.Start(t, l.Home)
	// The service keeps this Zed following, although it watches a file that is gone.
	must(t, settingswatch.WritePrivate(l.ZedGlobal, text))
	time.Sleep(reload.PendingFor)
	if report := examine(t, l, "Ollama is guarded", "ok Grants"); strings.Contains(report, "fault ") {
		t.Errorf("got\n%s", report)
	}
}

func TestMissedDisconnectionIsAFault(t *testing.T) {
	l, store := installation(t)
	must(t, os.WriteFile(l.ZedSettings, []byte(`{"language_models": {"ollama": {"api_url": "http://127.0.0.1:1"}}}`), 0o600))
	plan, err := store.PlanConnect("ollama")
	must(t, err)
	must(t, plan.Apply())
	if reload.ReadsShow(l.ZedSettings) {
		examine(t, l, "note Connections: Zed has not yet read the last change of settings.json")
	}
	zed := reloadtest.Start(t, l.Home)
	text, err := os.ReadFile(l.ZedSettings)
	must(t, err)
	must(t, settingswatch.WritePrivate(l.ZedSettings, text)) // as Zed saves it
	time.Sleep(time.Second + 100*time.Millisecond)

	must(t, plan.Undo())
	doctor.AwaitZed(t.Context(), l)
	examine(t, l, "fault Connections: Zed has missed a change of settings.json")
	zed.Quit()
	reloadtest.Start(t, l.Home)
	if report := examine(t, l); strings.Contains(report, "of settings.json") {
		t.Errorf("got\n%s", report)
	}
}
