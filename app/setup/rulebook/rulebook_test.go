package rulebook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"chaperone/engine/effect"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch"
	"chaperone/settingswatch/policy"
)

const settings = `{
  // mine
  "agent": {
    "always_allow_tool_actions": true,
    "tool_permissions": { "tools": { "terminal": {
      "default_mode": "deny",
      "always_deny": [
        { "pattern": "a", "case_sensitive": true }, // why a
        { "pattern": "b" },
      ],
    } } },
  },
  "preview": { "agent": {} },
}`

func setUp(t *testing.T) settingswatch.Locations {
	t.Helper()
	loc := settingswatch.LocateIn(t.TempDir())
	if err := os.MkdirAll(filepath.Dir(loc.ZedSettings), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(loc.ZedSettings, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	return loc
}

func apply(t *testing.T, changes []settingswatch.Change, err error) {
	t.Helper()
	for _, change := range changes {
		if err == nil {
			err = change.Apply()
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestFilesEndUpAsTheDraftForesaw(t *testing.T) {
	loc := setUp(t)
	before := settingswatch.Load(loc)
	deny, rule := zedrules.AlwaysDeny, zedrules.Rule{Pattern: `^"new"\s`, CaseSensitive: true}
	edits := []rulekit.Edit{
		{Layer: UserLayer},
		{Layer: UserLayer, Tool: "terminal", Default: zedrules.Confirm},
		{Layer: UserLayer, Tool: "terminal", List: deny, Old: &zedrules.Rule{Pattern: "a", CaseSensitive: true}, New: &zedrules.Rule{Pattern: "A2"}},
		{Layer: UserLayer, Tool: "terminal", List: deny, Old: &zedrules.Rule{Pattern: "b"}},
		rulekit.Add("settings.json (preview)", "mcp:a.b:c", deny, rule),
		rulekit.Add("global_settings.json", "fetch", zedrules.AlwaysAllow, rule),
		rulekit.Add(policy.Layer, "read_file", zedrules.AlwaysConfirm, rule),
	}
	changes, err := Plan(loc, before, edits)
	apply(t, changes, err)

	after := settingswatch.Load(loc)
	if diff := cmp.Diff(Layers(before).Apply(edits...), Layers(after), cmpopts.EquateEmpty()); diff != "" || len(after.Problems) > 0 {
		t.Errorf("%v (-foreseen +saved):\n%s", after.Problems, diff)
	}
	if text, _ := os.ReadFile(loc.ZedSettings); !strings.Contains(string(text), "// mine") || !strings.Contains(string(text), "}, // why a") {
		t.Errorf("comments were lost:\n%s", text)
	}
}

func TestPlanRefusesAnInvalidRule(t *testing.T) {
	loc := setUp(t)
	_, err := Plan(loc, settingswatch.Load(loc), []rulekit.Edit{rulekit.Add(UserLayer, "terminal", zedrules.AlwaysDeny, zedrules.Rule{Pattern: "*"})})
	if err == nil || !strings.Contains(err.Error(), "nothing before it") {
		t.Errorf("got %v", err)
	}
}

func TestPlanFixChangesTheModesCell(t *testing.T) {
	loc := setUp(t)
	changes, err := PlanFix(loc, settingswatch.Load(loc), "default", rulekit.Fix{Ask: []effect.Kind{effect.Network}})
	apply(t, changes, err)
	if got := settingswatch.Load(loc).Policy.Modes["default"]["network"]; got != "ask" || len(changes) != 1 {
		t.Errorf("the cell is %q after %d changes", got, len(changes))
	}
}
