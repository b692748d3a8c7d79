//go:build unix

package contain

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"chaperone/app/testing/testkit"
	"chaperone/engine/effect"
)

func TestSeatbeltProfile(t *testing.T) {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	project := home + `/main/copy") (allow default`
	testkit.Must(t, os.MkdirAll(project+"/config", 0o700))
	testkit.Must(t, os.Symlink("later", project+"/.envrc"))
	l := lay(effect.Enclosure{
		Home: home, Writable: []string{project},
		ReadOnly: []string{project + "/.zed", project + "/.envrc"}, Hidden: []string{project + "/config/vault", home + "/main"},
	}, nil)

	profile, params := seatbeltProfile(effect.Tight, l)
	var rules []string
	for i, m := range regexp.MustCompile(`(?m)^\((.*) \((\w+) \(param "(P\d+)"\)\)\)$`).FindAllStringSubmatch(profile, -1) {
		path := strings.NewReplacer(project, "PROJECT", home, "~").Replace(strings.TrimPrefix(params[i], m[3]+"="))
		if strings.Contains(m[1], "file-write") {
			rules = append(rules, m[1]+" "+m[2]+" "+path)
		}
	}
	if diff := cmp.Diff([]string{
		"deny file-read* file-write* subpath ~/main",
		"allow file-read* file-write* subpath PROJECT",
		"deny file-write* subpath PROJECT/.zed",
		"deny file-write* subpath PROJECT/later",
		"deny file-read* file-write* subpath PROJECT/config/vault",
		"deny file-write-unlink literal PROJECT/config",
		"deny file-write* literal PROJECT/.envrc",
	}, rules); diff != "" {
		t.Error(diff)
	}
	loose, _ := seatbeltProfile(effect.Loose, l)
	if strings.Contains(profile, home) || !strings.Contains(profile, "(deny network*)") || strings.Contains(loose, "(deny network*)") ||
		!strings.Contains(loose, "(deny file-write*)\n") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Error(profile, loose)
	}
}
