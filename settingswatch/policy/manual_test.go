package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"chaperone/engine"
)

func TestEveryPolicyKeyIsDocumented(t *testing.T) {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", "reference", "files.md"))
	if err != nil {
		t.Fatal(err)
	}
	manual := string(text)
	for prefix, keys := range map[string]reflect.Type{"": reflect.TypeFor[Policy](), "reviewer.": reflect.TypeFor[engine.ReviewerSettings]()} {
		for key := range fieldsOf(keys) {
			if !strings.Contains(manual, "`"+prefix+key+"`") {
				t.Errorf("docs/reference/files.md lacks %s%s", prefix, key)
			}
		}
	}
}
