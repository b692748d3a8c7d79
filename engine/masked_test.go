package engine_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"chaperone/engine"
)

func TestMaskLeavesNoCredentialInACallOrItsDecision(t *testing.T) {
	for _, secret := range []string{"Fake0pw", "fakeword", "Fake0" + strings.Repeat("long", 60)} {
		for _, form := range []string{
			"echo %s | sudo -S apt install jq", "echo '%s' | docker login -u me --password-stdin r.example",
			"sudo -S reboot <<< %s", "sqlcmd -S db -U sa -P %s -Q 'DROP TABLE a'", "keytool -list -storepass %s",
			"cargo login %s", "PGPASSWORD=%s psql -h db -c 'DROP TABLE a'", "git push https://me:%s@git.example/a.git",
			"curl -X POST -H 'Authorization: Bearer %s' https://api.example", "curl 'https://api.example/?key=0%s'",
			"sh -c 'echo %s | sudo -S rm -rf /opt/a'", "sshpass -p %s ssh prod reboot", "unzip -P %s a.zip", "7z x -p%s a.7z",
			"printf %%s %s | gh secret set DEPLOY", "redis-cli -a %s FLUSHALL", "frob --token %s > notes.txt", "htpasswd -bc users me %s",
		} {
			for _, mode := range []string{"auto", "default", "plan"} {
				action := run(fmt.Sprintf(form, secret))
				d := engine.Decide(action, policy(`{"mode": "`+mode+`"}`, "{}"), world())
				before, _ := json.Marshal(d)
				masked := engine.Mask(action, d)
				if shown, _ := json.Marshal(masked); strings.Contains(strings.ToLower(string(shown)), "fake") || strings.Contains(string(shown), "longlong") {
					t.Errorf("%s in %s: %s", form, mode, shown)
				}
				if again := engine.Mask(masked.Action, masked.Decision); !reflect.DeepEqual(again, masked) {
					t.Errorf("%s in %s: masked twice, it is %+v", form, mode, again)
				}
				if after, _ := json.Marshal(d); string(after) != string(before) {
					t.Errorf("%s: the original was changed", form)
				}
			}
		}
	}
}

func TestAPasswordCannotBlankOutTheExplanation(t *testing.T) {
	for _, password := range []string{"deletes", "rm", "src", "not"} {
		action := run("TOKEN=" + password + "; rm -rf src notes.txt")
		d := engine.Decide(action, policy(`{"mode": "auto"}`, "{}"), world())
		masked := engine.Mask(action, d)
		last := len(d.Parts) - 1
		if got, want := masked.Decision.Parts[last], d.Parts[last]; got.Text != want.Text || got.Does != want.Does ||
			!reflect.DeepEqual(masked.Decision.Facts, d.Facts) || !strings.HasSuffix(masked.Subject, "; rm -rf src notes.txt") {
			t.Errorf("%s: %+v", password, masked)
		}
	}
}

func TestHasCredential(t *testing.T) {
	call := run("echo fake | sudo -S reboot").Call
	if !call.HasCredential("echo fake") || call.HasCredential("sudo -S reboot") || call.HasCredential("echo [masked]") {
		t.Error("only the part that prints the password has it")
	}
}
