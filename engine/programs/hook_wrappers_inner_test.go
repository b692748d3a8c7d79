package programs_test

import (
	"testing"

	"chaperone/engine"
	"chaperone/engine/zedrules"
)

func TestAWrapperIsJudgedAsTheCommandInside(t *testing.T) {
	denying := engine.NewPolicy(engine.Sources{
		Config:  engine.Config{Mode: "bypass"},
		Zed:     zedrules.Permissions{Tools: map[string]zedrules.ToolRules{"terminal": {AlwaysDeny: []zedrules.Rule{{Pattern: `^git log`}}}}},
		Machine: engine.Machine{OS: "linux", Home: home},
	})
	facts := world(nil)
	for wrapper, known := range map[string]bool{
		"rtk": true, "rtk -u": true, "rtk proxy": true, "rtk err": true, "rtk summary": true, "retry -t 3": true, "gtime -v": true, "caffeinate -i": true,
		"taskset -c 0": true, "timeout 5 rtk": true, "retry --new-option 3": false, "new-wrapper": false, "new-wrapper -n 3": false, "new-wrapper run --": false,
	} {
		if allowed := decide(wrapper+" git status", facts).Verdict == engine.Allow; allowed != known {
			t.Errorf("%s git status: allowed is %v", wrapper, allowed)
		}
		if d := engine.Decide(terminal(wrapper+" git reset --hard", project), autonomous, facts); d.Verdict == engine.Allow {
			t.Errorf("Autonomous runs %s git reset --hard", wrapper)
		}
		if d := engine.Decide(terminal(wrapper+" git log", project), denying, facts); d.Verdict != engine.Deny {
			t.Errorf("%s git log passes a deny rule", wrapper)
		}
	}
	for _, command := range []string{"new-tool rm feature", "new-tool add docker", "new-tool explain git push"} {
		if d := engine.Decide(terminal(command, project), autonomous, facts); d.Verdict != engine.Allow {
			t.Errorf("%s: %s", command, d.Reason)
		}
	}
}
