package gateway

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chaperone/app/gate"
	"chaperone/app/gateway/wire"
	"chaperone/app/history"
	"chaperone/settingswatch"
)

// unwarmed leaves out the search that runs beside a request.
type unwarmed struct{ *gate.Gate }

func (unwarmed) Warm([]string) {}

// BenchmarkHiding times what hiding adds to a request of 800 KB in a project with 40 values, one in every tenth result.
// In each step one result of 4 KB is new. After a restart all are.
func BenchmarkHiding(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	locations := settingswatch.LocateIn(b.TempDir())
	project := filepath.Join(locations.Home, "shop")
	var env strings.Builder
	for i := range 40 {
		fmt.Fprintf(&env, "KEY_%d_SECRET=%c%cfake%dvalue\n", i, 'a'+i%26, 'A'+i%7, i)
	}
	check(settingswatch.WritePrivate(filepath.Join(project, ".env"), []byte(env.String())))
	for i := range 100 {
		check(settingswatch.WritePrivate(filepath.Join(project, fmt.Sprint("src/", i, "/a.go")), nil))
	}
	settings, err := settingswatch.Watch(locations)
	check(err)
	defer settings.Close()
	store, err := history.Open(locations.Database)
	check(err)
	defer store.Close()
	options := Options{Gate: unwarmed{gate.New(gate.Options{Settings: settings.Current})}, History: store}

	source := strings.Repeat("\tif err := run(\"step\"); err != nil {\n\t\treturn err\n\t}\n", 68)
	round := func(i int) string {
		text := fmt.Sprint(source, i)
		if i%10 == 0 {
			text += " aAfake0value"
		}
		result, _ := json.Marshal(text)
		return fmt.Sprintf(`,{"role":"assistant","tool_calls":[{"id":"c%d","function":{"name":"read_file","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c%d","content":%s}`, i, i, result)
	}
	system, _ := json.Marshal("The project contains the following root directories:\n\n- `" + project + "`\n")
	thread := `{"messages":[{"role":"system","content":` + string(system) + `}`
	for i := 0; len(thread) < 800<<10; i++ {
		thread += round(i)
	}
	endpoint, _ := wire.Route("/chat/completions", "")
	time.Sleep(100 * time.Millisecond) // the caches trust no file that has just changed

	for _, when := range []string{"step", "restart"} {
		b.Run(when, func(b *testing.B) {
			g := New(options)
			var took []time.Duration
			for b.Loop() {
				if when == "restart" {
					g = New(options)
				}
				request, err := endpoint.ReadRequest(thread + round(1000+len(took)) + "]}")
				check(err)
				start := time.Now()
				g.hideValues(request)
				took = append(took, time.Since(start))
				if strings.Contains(strings.Join(request.Body(), ""), "fake0value") {
					b.Fatal("a value was left")
				}
			}
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "added-ms")
		})
	}
}
