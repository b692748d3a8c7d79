//go:build real && linux

package webkit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"chaperone/app/testing/e2e"
)

// BenchmarkRealFirstPaint reports the median time from executing the program to
// the page's first contentful paint, which has the sidebar and comes only once
// the service answers. Run it with -benchtime 9x.
func BenchmarkRealFirstPaint(b *testing.B) {
	r := newRig(b)
	r.Write(r.PolicyFile(), e2e.Object{"mode": "auto"})
	var times []time.Duration
	for b.Loop() {
		w := open(b, r)
		const script = `
			const [paint] = performance.getEntriesByName("first-contentful-paint");
			return !!paint && !!document.querySelector("nav") && { at: performance.timeOrigin + paint.startTime };`
		painted := time.UnixMilli(w.until("the first paint", script).Get("at").Int())
		times = append(times, painted.Sub(w.launched))
		w.stop()
		r.Wait("the program to end", func() bool { return !running(w.pid) })
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Milliseconds()), "ms/first-paint")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRealIdle reports what the program and WebKit's processes use while
// nothing happens, over 30 seconds that start 15 seconds after the last change.
func BenchmarkRealIdle(b *testing.B) {
	r := newRig(b)
	r.Write(r.PolicyFile(), e2e.Object{"mode": "auto"})
	program := r.Command(e2e.Program(b, e2e.Windowed))
	r.Start(program)
	pid := strconv.Itoa(program.Process.Pid)
	r.Wait("the window", func() bool { return onScreen(r, pid) != "" })

	measure := func(b *testing.B) {
		time.Sleep(15 * time.Second)
		before, start := cpuTime(pid), time.Now()
		for b.Loop() {
			time.Sleep(30 * time.Second)
		}
		b.ReportMetric(100*float64(cpuTime(pid)-before)/float64(time.Since(start)), "%cpu")
		b.ReportMetric(float64(memory(pid))/1024, "MiB-PSS")
		b.ReportMetric(0, "ns/op")
	}
	b.Run("open", measure)
	closeWindow(r, pid)
	b.Run("closed", measure)
}

// family lists a process and all beneath it.
func family(pid string) []string {
	all := []string{pid}
	for _, children := range readAll("/proc/" + pid + "/task/*/children") {
		for child := range strings.FieldsSeq(children) {
			all = append(all, family(child)...)
		}
	}
	return all
}

func readAll(pattern string) (texts []string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			texts = append(texts, string(text))
		}
	}
	return texts
}

// cpuTime adds up the user and system time of a process's family, in the kernel's ticks of 10 ms.
func cpuTime(pid string) (total time.Duration) {
	for _, member := range family(pid) {
		for _, stat := range readAll("/proc/" + member + "/stat") {
			fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
			for _, field := range fields[11:13] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * 10 * time.Millisecond
			}
		}
	}
	return total
}

// memory adds up the proportional set sizes of a process's family, in KiB.
func memory(pid string) (total int) {
	for _, member := range family(pid) {
		for _, rollup := range readAll("/proc/" + member + "/smaps_rollup") {
			var size int
			_, after, _ := strings.Cut(rollup, "\nPss:")
			_, _ = fmt.Sscan(after, &size)
			total += size
		}
	}
	return total
}
