//go:build real && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"chaperone/app/scripted"
)

// BenchmarkRealGrants has Zed run b.N commands that each need a new grant, and
// counts those that met no prompt. Give it -benchtime 100x. Its times run from the
// model's reply to the command's effect, beside those of commands that need no grant.
func BenchmarkRealGrants(b *testing.B) {
	s := newSession(b)
	var mu sync.Mutex
	replied := map[string]time.Time{}
	s.model = scripted.NewModel(func(r scripted.Request) scripted.Reply {
		mu.Lock()
		defer mu.Unlock()
		replied[fmt.Sprint(r.Prompt(), "-", r.Round())] = time.Now()
		return s.reply(r)
	})
	rule := Object{"terminal": Object{"always_allow": []Object{{"pattern": "^touch ruled"}}}}
	s.Write(s.ZedFile("settings.json"), ZedSettings(s.Listen(s.model), scripted.Anthropic, Object{"agent": Object{"tool_permissions": Object{"tools": rule}}}))
	s.guard(Headless, "anthropic")

	const perThread = 10
	took := map[string][]time.Duration{}
	count := 0
	for b.Loop() {
		count++
	}
	for first := 0; first < count; first += perThread {
		e := exchange{message: "make files", prompts: true}
		var files, kinds []string
		for i := first; i < min(count, first+perThread); i++ {
			for _, kind := range []string{"granted", "ruled"} {
				files, kinds = append(files, fmt.Sprint(kind, i)), append(kinds, kind)
				e.replies = append(e.replies, calls(terminal("shop", fmt.Sprint("touch ", kind, i))))
			}
		}
		s.play(e)
		mu.Lock()
		for round, file := range files {
			if info, err := os.Stat(filepath.Join(s.Project, file)); err == nil {
				took[kinds[round]] = append(took[kinds[round]], info.ModTime().Sub(replied[fmt.Sprint(s.current.typed, "-", round)]))
			}
		}
		mu.Unlock()
	}
	median := func(kind string) float64 {
		slices.Sort(took[kind])
		return took[kind][len(took[kind])/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(took["granted"])), "in-time")
	b.ReportMetric(median("ruled"), "without-grant-ms")
	b.ReportMetric(median("granted")-median("ruled"), "added-ms")
}
