package settingswatch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"chaperone/engine"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
)

const (
	// GrantLife is how long a grant lasts if nobody removes it.
	GrantLife = 8 * time.Second
	// MaxGrantSize bounds the texts of one grant, in bytes, well below the size at
	// which Zed rejects a pattern and then denies the whole tool.
	MaxGrantSize = 100_000

	// grantLinger is how long a removed grant counts as still in force. On a busy computer Zed
	// is as slow to drop one as to take it up, and would run a call that was left to its prompt.
	grantLinger = 5 * time.Second
	// farewell is the time that Zed gets to read that something is gone. Nothing waits
	// for it but the clean-up, so it is generous.
	farewell = 500 * time.Millisecond
	// retryEvery is how often a removal that failed is tried again.
	retryEvery = time.Second
)

// Grants keeps short-lived allow rules in Zed's global_settings.json. One
// process may have them open at a time. It is safe for concurrent use.
type Grants struct {
	path         string
	life, linger time.Duration

	// flushing is held for a whole write. Grants that arrive meanwhile share the next.
	flushing sync.Mutex

	mu     sync.Mutex // guards the rest
	wanted map[grantKey]int
	// written holds the grants in the file.
	written map[grantKey]*progress
	// zed is true once Zed is known to run, and reader while it is expected to be seen reading the grants.
	zed, reader bool
	// fading says when each recent grant left the file. Zed takes a moment to notice.
	fading  map[grantKey]time.Time
	trouble error
	tidy    *time.Timer
	closed  bool
}

// OpenGrants clears what a crash left behind: grants, and the temporary files of
// edits. If that fails, the Grants still works, and says why in [Grants.Trouble].
func OpenGrants(l Locations) (*Grants, error) {
	if l.ZedGlobal == "" {
		return nil, errors.New("the location of Zed's settings is unknown")
	}
	for _, path := range []string{l.ZedGlobal, l.ZedSettings, l.Policy} {
		sweepTemps(path)
	}
	g := &Grants{
		path: l.ZedGlobal, life: GrantLife, linger: grantLinger,
		wanted: map[grantKey]int{}, written: map[grantKey]*progress{}, fading: map[grantKey]time.Time{},
	}
	_ = g.flush()
	return g, nil
}

// CheckGrants counts the grants in the file, and returns the [engine.Problem] that would
// keep another from being written. It leaves the file alone.
func CheckGrants(l Locations) (count int, err error) {
	file, err := readFile(l.ZedGlobal)
	if err != nil {
		return 0, ReadProblem(l.ZedGlobal, err)
	}
	own, found := splitGrants(l.ZedGlobal, file)
	text, err := addGrants(own.text, []grantKey{{"terminal", "^ls$"}})
	if err != nil {
		return len(found), ReadProblem(l.ZedGlobal, err)
	}
	if err := CheckWritable(l.ZedGlobal); err != nil {
		return len(found), err
	}
	temp, err := writeTemp(resolve(l.ZedGlobal), text, nil)
	if err == nil {
		err = os.Remove(temp)
	}
	return len(found), writeProblem(l.ZedGlobal, err)
}

// Add writes a grant, and returns once Zed has had time to read it. The grant
// ends when remove is called, which may be done more than once, or after
// [GrantLife]. Equal grants are counted, so one call's end does not end another's.
// After an error nothing is granted, and Zed will prompt.
func (g *Grants) Add(ctx context.Context, grant engine.Grant) (remove func(), err error) {
	keys, err := grantKeys(grant)
	if err != nil {
		return nil, err
	}
	g.count(keys, +1)
	release := sync.OnceFunc(func() {
		g.count(keys, -1)
		_ = g.flush() // a failure is kept as the trouble, and tried again
	})
	if err := g.flush(); err != nil {
		g.count(keys, -1)
		return nil, err
	}
	if err := g.awaitZed(ctx, keys); err != nil {
		release()
		return nil, err
	}
	expiry := time.AfterFunc(g.life, release)
	return func() {
		expiry.Stop()
		release()
	}, nil
}

// Covers reports whether Zed may hold a grant for any of this one's texts. One is
// enough, as the user's own rules may allow the others.
func (g *Grants) Covers(grant engine.Grant) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(keysOf(grant), func(key grantKey) bool {
		return g.written[key] != nil || g.wanted[key] > 0 || time.Since(g.fading[key]) < g.linger
	})
}

// Trouble returns why the last write failed, as a [engine.Problem], or nil if it worked.
func (g *Grants) Trouble() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.trouble
}

// Close removes every grant, and the file if it was made for them.
func (g *Grants) Close() error {
	g.mu.Lock()
	g.closed = true
	reader := g.reader
	g.mu.Unlock()
	if err := g.flush(); err != nil {
		return err
	}
	return dropPlaceholder(g.path, reader)
}

func keysOf(grant engine.Grant) []grantKey {
	if len(grant.Texts) == 0 {
		return []grantKey{{tool: grant.Tool}}
	}
	keys := make([]grantKey, len(grant.Texts))
	for i, text := range grant.Texts {
		if keys[i].tool = grant.Tool; text != "" {
			keys[i].pattern = zedrules.Exact(text)
		}
	}
	return keys
}

// grantKeys refuses a grant that would allow more than its call, or that Zed could not read.
func grantKeys(grant engine.Grant) ([]grantKey, error) {
	all := strings.Join(grant.Texts, "\n")
	switch {
	case !strings.HasPrefix(grant.Tool, "mcp:") && (len(grant.Texts) == 0 || slices.Contains(grant.Texts, "")):
		return nil, fmt.Errorf("a grant for %q must name the exact texts to allow", grant.Tool)
	case len(all) > MaxGrantSize:
		return nil, fmt.Errorf("the call is longer than the %d bytes that can be granted", MaxGrantSize)
	case !utf8.ValidString(all) || !utf8.ValidString(grant.Tool):
		return nil, errors.New("the call is not UTF-8 text, so it cannot be granted")
	}
	return keysOf(grant), nil
}

func (g *Grants) count(keys []grantKey, delta int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, key := range keys {
		if g.wanted[key] += delta; g.wanted[key] == 0 {
			delete(g.wanted, key)
		}
	}
}

// flush makes the file hold exactly the wanted grants.
func (g *Grants) flush() error {
	g.flushing.Lock()
	defer g.flushing.Unlock()
	g.mu.Lock()
	g.noteRead()
	var wanted []grantKey
	if !g.closed {
		wanted = slices.Collect(maps.Keys(g.wanted))
	}
	g.mu.Unlock()

	found, err := writeGrants(g.path, wanted)

	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	g.trouble = err
	if err == nil {
		written := map[grantKey]*progress{}
		for _, key := range wanted {
			if written[key] = g.written[key]; written[key] == nil || !slices.Contains(found, key) {
				written[key] = &progress{written: now}
			}
		}
		maps.DeleteFunc(g.fading, func(_ grantKey, at time.Time) bool { return now.Sub(at) > g.linger })
		// What was found in the file may be a crash's.
		for _, key := range slices.AppendSeq(found, maps.Keys(g.written)) {
			g.fading[key] = now
		}
		g.written = written
	}
	g.scheduleTidy(err != nil, len(wanted) == 0)
	return err
}

// scheduleTidy arranges what is left to do after a write. An idle Grants has no timer.
func (g *Grants) scheduleTidy(failed, empty bool) {
	if g.tidy != nil {
		g.tidy.Stop()
	}
	switch {
	case g.closed:
	case failed:
		g.tidy = time.AfterFunc(retryEvery, g.retryRemoval)
	case empty:
		reader := g.reader
		g.tidy = time.AfterFunc(farewell, func() { _ = dropPlaceholder(g.path, reader) })
	}
}

// retryRemoval keeps at a file that still holds grants. Without any, the trouble
// stays on show until the next grant works.
func (g *Grants) retryRemoval() {
	if file, err := readFile(g.path); err != nil || strings.Contains(string(file.text), grantMark) {
		_ = g.flush()
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.written, func(key grantKey, _ *progress) bool { return g.wanted[key] == 0 })
}

// writeGrants replaces the grants in the file, and returns those that were there.
func writeGrants(path string, wanted []grantKey) (found []grantKey, err error) {
	writes.Lock()
	defer writes.Unlock()
	err = retry(func() error {
		file, err := readFile(path)
		if err != nil {
			return ReadProblem(path, err)
		}
		var own content
		own, found = splitGrants(path, file)
		if len(wanted)+len(found) == 0 {
			return strandedGrants(path, file)
		}
		if !own.exists {
			own.text = []byte(placeholder)
		}
		text, err := addGrants(own.text, wanted)
		if err != nil {
			return ReadProblem(path, err)
		}
		if file.equal(contentOf(text)) {
			return nil
		}
		return replaceFile(path, file, text)
	})
	return found, err
}

// strandedGrants reports a file that holds grants but cannot be parsed, so that they cannot be removed.
func strandedGrants(path string, file content) error {
	r := jsonc.Report{File: path}
	if strings.Contains(string(file.text), grantMark) {
		r.Parse(file.text)
	}
	if r.Broken {
		return r.Problems[0]
	}
	return nil
}
