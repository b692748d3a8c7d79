package contain

import (
	"strings"
	"testing"
)

func TestDiagnosisNamesTheMend(t *testing.T) {
	for setting, mend := range map[string]string{
		"user/max_user_namespaces=0":                     "user.max_user_namespaces",
		"kernel/unprivileged_userns_clone=0":             "unprivileged_userns_clone=1",
		"kernel/apparmor_restrict_unprivileged_userns=1": "bwrap-userns-restrict",
		"none=": "container",
	} {
		name, value, _ := strings.Cut(setting, "=")
		check := checkOf(diagnoseBy("bwrap: No permissions to create new namespace", func(asked string) string { return map[string]string{name: value}[asked] }))
		if check.Works || !strings.Contains(check.Fix, mend) {
			t.Errorf("%s: %+v", setting, check)
		}
	}
}
