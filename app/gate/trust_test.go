package gate_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestTrustEndsWhenTheProjectFileBreaks(t *testing.T) {
	const trusted = `{"mode": "autonomous", "secrets": ["plans.txt"]}`
	for _, broken := range []string{`{"mode": "autonomous",,}`, `{"mode": "autonomous", "secrts": []}`, `[]`, "\xff"} {
		b := newBench(t, nil)
		root := b.run("ls").Workspace[0]
		b.policy(object{"mode": "plan", "projects": object{root: object{"trusted": fmt.Sprintf("%x", sha256.Sum256([]byte(trusted)))}}})
		for _, step := range []struct{ file, want string }{{trusted, "allow"}, {broken, "deny"}, {trusted, "allow"}} {
			if err := os.WriteFile(filepath.Join(root, ".chaperone.json"), []byte(step.file), 0o600); err != nil {
				t.Fatal(err)
			}
			if d := b.Try(t.Context(), b.run("frobnicate"), false); string(d.Verdict) != step.want {
				t.Errorf("%q: %s", step.file, d.Reason)
			}
			if d := b.Try(t.Context(), b.run("cat plans.txt"), false); d.Verdict != "deny" {
				t.Errorf("%q: the secret gets %s", step.file, d.Verdict)
			}
		}
	}
}
