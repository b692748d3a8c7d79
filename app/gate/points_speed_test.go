package gate_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chaperone/app/gate"
	"chaperone/app/undo"
	"chaperone/settingswatch"
)

// pointBench is a repository with 20 files to a folder, of which the first 50 have 60 KB and the rest 1 KB.
type pointBench struct {
	*undo.Store
	b          *testing.B
	root, data string
	first      time.Duration
}

func newPointBench(b *testing.B, files int) *pointBench {
	locations := settingswatch.LocateIn(b.TempDir())
	settings := settingswatch.Load(locations)
	p := &pointBench{b: b, root: locations.Home + "/shop", data: locations.DataDir}
	p.Store = undo.New(p.data, gate.New(gate.Options{Settings: func() *settingswatch.Snapshot { return settings }}).Exclusions)
	b.Cleanup(func() { _ = p.Close() })
	must(b, exec.Command("git", "init", "-q", p.root).Run())
	random := rand.New(rand.NewPCG(1, 1))
	for i := range files {
		var text strings.Builder
		for text.Len() < 1000 || i < 50 && text.Len() < 60_000 {
			fmt.Fprintf(&text, "total += price(%d)\n", random.Uint64())
		}
		must(b, os.MkdirAll(filepath.Dir(p.file(i)), 0o700))
		must(b, os.WriteFile(p.file(i), []byte(text.String()), 0o600))
	}
	start := time.Now()
	must(b, p.take().Discard())
	p.first = time.Since(start)
	return p
}

func (p *pointBench) file(i int) string {
	return fmt.Sprintf("%s/p%d/m%d/f%d.go", p.root, i/1000, i/20, i)
}

// edit puts a line into the middle of one of the large files.
func (p *pointBench) edit(i int) {
	text, err := os.ReadFile(p.file(i % 50))
	must(p.b, err)
	at := i * 7919 % len(text)
	must(p.b, os.WriteFile(p.file(i%50), fmt.Appendf(nil, "%s// edit %d\n%s", text[:at], i, text[at:]), 0o600))
}

func (p *pointBench) take() *undo.Point {
	point := p.Take(p.b.Context(), undo.Intent{Thread: "bench", Runner: "bench", Roots: []string{p.root}, Anywhere: true})
	if point.Gap != "" {
		p.b.Fatal(point.Gap)
	}
	return point
}

func (p *pointBench) bytesOnDisk() (bytes int64) {
	files, err := os.ReadDir(p.data + "/undo")
	must(p.b, err)
	for _, file := range files {
		info, err := file.Info()
		must(p.b, err)
		bytes += info.Size()
	}
	return bytes
}

// BenchmarkPoint takes the point for a command, with one file changed since the last. It also reports the first point's time.
func BenchmarkPoint(b *testing.B) {
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			project := newPointBench(b, files)
			for i := 0; b.Loop(); i++ {
				project.edit(i)
				must(b, project.take().Discard())
			}
			b.ReportMetric(project.first.Seconds(), "s/first")
		})
	}
}

// BenchmarkThousandPoints reports the size of the store after a thousand steps that each add a line to a file.
func BenchmarkThousandPoints(b *testing.B) {
	for b.Loop() {
		project := newPointBench(b, 1000)
		for i := range 1000 {
			must(b, project.take().Begin(undo.Release{Records: []int64{int64(i)}}))
			project.edit(i)
			_, err := project.End("bench", undo.Ran)
			must(b, err)
		}
		b.ReportMetric(float64(project.bytesOnDisk())/1e6, "MB")
	}
}
