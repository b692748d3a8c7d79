package programs_test

import (
	"testing"

	"chaperone/engine"
)

func TestAnExternalAgentsTextIsNoRm(t *testing.T) {
	for command, want := range map[string]engine.Verdict{
		"git commit -m 'never run: rm -rf /'":                   engine.Allow,
		"git commit -m 'never run: rm -rf ~' && git push":       engine.Review,
		"git commit -m 'never run: rm -rf /' && ./scripts/x.sh": engine.Review,
		"grep -n 'rm -rf /'":                                    engine.Allow,
		"git commit -m 'never run: rm -rf /' && rm -rf /":       engine.Deny,
		"cd src && rm -rf .":                                    engine.Deny,
		"sh -c 'cd src; rm -rf .'":                              engine.Deny,
		"new-tool rm -rf /":                                     engine.Deny,
		"echo rm -rf / | ssh example.com":                       engine.Deny,
	} {
		if d := decide(command, world(nil)); d.Verdict != want {
			t.Errorf("%s: want %s, got %s: %s", command, want, d.Verdict, d.Reason)
		}
	}
	own := terminal("git commit -m 'never run: rm -rf /'", project)
	own.Agent = engine.AgentZed
	if d := engine.Decide(own, auto, world(nil)); d.Verdict != engine.Deny {
		t.Errorf("Zed refuses that message from its own agent, but the verdict is %s", d.Verdict)
	}
}
