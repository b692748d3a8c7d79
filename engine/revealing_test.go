package engine_test

import (
	"testing"

	"chaperone/engine"
)

func TestUnknownCodeIsNotHandedAPasswordUnasked(t *testing.T) {
	const settings = shop + "/config/database.yml"
	commands := []string{"sometool config/database.yml", "sometool --file=config/database.yml", `python -c "print(open('config/database.yml').read())"`}
	for content, want := range map[string]engine.Verdict{"password: n0t-a-real-0ne\n": engine.Review, "adapter: sqlite3\n": engine.Allow} {
		w := codeWorld()
		w.Files[settings], w.Uncommitted = content, append(w.Uncommitted, settings)
		for _, command := range commands {
			if d := engine.Decide(boxed(run(command)), policy(auto, ""), w); d.Verdict != want {
				t.Errorf("%q with %q: got %s (%s), want %s", command, content, d.Verdict, d.Reason, want)
			}
		}
	}
}
