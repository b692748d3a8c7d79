package programs_test

import (
	"testing"

	"chaperone/engine/programs"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

func TestCatalog(t *testing.T) {
	entries, err := catalog.All()
	if err != nil {
		t.Fatal(err)
	}
	facts := world(nil)
	for _, e := range entries {
		if e.Hook != "" && !programs.HasHook(e.Hook) {
			t.Errorf("[%s] names the unknown hook %q", e.Name, e.Hook)
		}
		for _, role := range e.Roles() {
			if role.Name != "" && !programs.HasRole(role.Name) {
				t.Fatalf("[%s] names the unknown role %q", e.Name, role.Name)
			}
		}
		classes := []shell.Class{e.Is}
		for _, c := range e.Cases {
			classes = append(classes, c.Is)
		}
		for _, class := range classes {
			if e.AnyFlag && class != 0 && class&^shell.Harmless == 0 {
				t.Errorf("[%s] can be harmless, so it must list its flags", e.Name)
			}
		}
		if len(e.Examples) == 0 {
			t.Errorf("[%s] has no example", e.Name)
		}
		for _, example := range e.Examples {
			expect(t, facts, example.Line, example.Want)
		}
	}
}
