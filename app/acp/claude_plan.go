package acp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/app/api"
)

// orPlan turns a change to the file in which Claude drafts this session's plan into
// update_plan, which every mode allows. The rules for the change's own tool still apply.
func (v view) orPlan(path string, change api.StepCall) api.StepCall {
	if v.session.owner().isPlan(path) {
		change.MayBe, change.Tool = []string{change.Tool}, "update_plan"
	}
	return change
}

func (s *session) isPlan(path string) bool {
	home, _ := os.UserHomeDir()
	dir := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	plans := filepath.Join(dir, "plans")
	if path != filepath.Join(plans, filepath.Base(path)) {
		return false
	}
	if filepath.Base(path) != s.plan {
		s.plan = claudePlanName(dir, s.id)
	}
	// A link could lead anywhere.
	return filepath.Base(path) == s.plan && !slices.ContainsFunc([]string{plans, path}, func(name string) bool {
		_, err := os.Readlink(name)
		return err == nil
	})
}

// claudePlanName reads the name of a session's plan from its transcript in dir, as
// Claude tells it only to its model. It returns "" if the session has none.
func claudePlanName(dir, session string) string {
	name := ""
	projects, _ := os.ReadDir(filepath.Join(dir, "projects"))
	for _, project := range projects {
		transcript, err := os.Open(filepath.Join(dir, "projects", project.Name(), filepath.Base(session)+".jsonl"))
		if err != nil {
			continue
		}
		_ = readLines(transcript, func(line string) {
			if !strings.Contains(line, `"slug"`) {
				return
			}
			if slug := gjson.Get(line, "slug").Str; slug != "" {
				name = slug + ".md"
			}
		})
		transcript.Close()
	}
	return name
}
