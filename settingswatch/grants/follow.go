package grants

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"chaperone/engine"
	"chaperone/settingswatch/reload"
)

// ErrNotFollowing means that Zed is known not to read grants.
var ErrNotFollowing = errors.New("Zed has stopped reading its settings: restart Zed") //nolint:staticcheck // it starts with a name

// lookAge is how long a look at Zed's process serves. It is far below linger, so
// Zed is seen to be blind before a grant that it kept would stop counting.
const lookAge = time.Second

// reader is what the file's access time tells of Zed. Any program may have been the
// one that read, so the lack of a read proves something, and a read alone does not.
type reader struct {
	// heard is true once Zed has sent a request, and expected while its reads are waited for.
	heard, expected bool
	// last is when the file, as it was then, was last found to have been read.
	last time.Time
	// silent is true from when nobody read a grant until somebody reads the file.
	silent bool
	// of is the file that was there when Zed was first heard, or last read a grant.
	of fs.FileInfo
}

// ExpectZed says that Zed is running, and has sent a request from one address of this
// computer to another. On a busy computer a fixed wait is too short for it, so from now
// on a grant waits for Zed's read, where that can be seen.
func (g *Grants) ExpectZed(from, to string) {
	g.zed.Heard(from, to)
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.reader.heard {
		g.reader.heard, g.reader.expected = true, reload.ReadsShow(g.path)
		g.reader.of, _ = os.Stat(g.path)
	}
}

// Tend keeps Zed following both its files, and is to be called when either has changed.
// It returns why Zed must restart, if it must, and whether that can change with no
// change of a file. granting says whether Zed has to read grants.
func (g *Grants) Tend(granting bool) (restart *engine.Problem, unsettled bool) {
	status := g.zed.Tend(lookAge)
	if status.Problem(granting) != nil {
		status = g.zed.Tend(0) // nobody is told to restart a Zed that has just restarted
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.observe(status)
	if restart = status.Problem(granting); restart == nil && granting && g.reader.silent && status.Global.State == reload.Unknown {
		restart = &engine.Problem{
			File: g.path, Fix: reload.Fix,
			Message: "Zed did not read the last grant in " + filepath.Base(g.path) + ", so it may ask about calls that Chaperone allows.",
		}
	}
	return restart, restart != nil || status.Undecided()
}

// ZedIsBehind reports whether Zed is known to go by an older text of its settings, or not to read grants.
func (g *Grants) ZedIsBehind() bool {
	return g.zed.Tend(lookAge).Problem(true) != nil && g.zed.Tend(0).Problem(true) != nil
}

// observe notes a read of the file, and whether Zed may be going by an older text
// of its settings. The caller holds mu.
func (g *Grants) observe(status reload.Status) {
	g.noteRead()
	if status.Global.State == reload.Blind || status.Settings.Missed() {
		g.behind = time.Now()
	}
}

// inDoubt reports whether there is no telling what Zed allows: it may have kept any
// grant, also one from before this process, or an allow rule that is gone. The caller holds mu.
func (g *Grants) inDoubt(status reload.Status) bool {
	g.observe(status)
	unknown := status.Global.State == reload.Unknown
	return time.Since(g.behind) < g.linger || status.Undecided() || unknown && (g.reader.silent || g.replaced())
}

// replaced reports whether the file is another than Zed is known to have read. The caller holds mu.
func (g *Grants) replaced() bool {
	now, err := os.Stat(g.path)
	return g.reader.of != nil && reload.ReadsShow(g.path) && (err != nil || !os.SameFile(now, g.reader.of))
}

// noteRead marks the written grants as read if the file has been since it was written.
// The caller holds mu.
func (g *Grants) noteRead() {
	// During a write, the read may be of the text before it or after it.
	if g.writing || !reload.WasRead(g.path) {
		return
	}
	g.reader.last, g.reader.expected, g.reader.silent = time.Now(), g.reader.heard, false
	for _, p := range g.written {
		if p.read.IsZero() {
			p.read = g.reader.last
		}
	}
}

// removal is a grant that has left the file.
type removal struct {
	at time.Time
	// taken is true if Zed may have been seen to read the grant, and so can be seen to read its removal.
	taken bool
}

// withdrawn reports whether Zed has dropped a grant. The caller holds mu.
func (g *Grants) withdrawn(r removal) bool {
	awaited := r.taken && g.reader.heard && g.reader.last.Before(r.at) && reload.ReadsShow(g.path)
	return time.Since(r.at) >= g.linger && !awaited
}
