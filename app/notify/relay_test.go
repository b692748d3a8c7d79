//go:build linux

package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"chaperone/app/gate"
	"chaperone/engine"
)

// live stands in for the gate: a list of asks, and the answers given.
type live struct {
	mu      sync.Mutex
	asks    []gate.Ask
	answers []string
	changed chan struct{}
	// settings signals a change of hide.
	settings chan struct{}
	hide     atomic.Bool
	opened   atomic.Int32
}

func (g *live) Subscribe() (<-chan struct{}, func()) { return g.changed, func() {} }

func (g *live) Asks() []gate.Ask {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.asks)
}

func (g *live) Answer(id string, choice gate.Choice, _ string) error {
	g.mu.Lock()
	g.answers = append(g.answers, id+" "+string(choice))
	g.mu.Unlock()
	if id == "granted" && choice == gate.AnswerInZed {
		return errors.New("Zed would not prompt now")
	}
	g.remove(id)
	return nil
}

func (g *live) change(edit func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit()
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

func (g *live) add(asks ...gate.Ask) { g.change(func() { g.asks = append(g.asks, asks...) }) }

func (g *live) remove(id string) {
	g.change(func() { g.asks = slices.DeleteFunc(g.asks, func(a gate.Ask) bool { return a.ID == id }) })
}

// expect waits for as many answers as are wanted, and compares them.
func (g *live) expect(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	eventually(t, fmt.Sprint("the answers are ", want), func() bool {
		g.mu.Lock()
		defer g.mu.Unlock()
		got = slices.Clone(g.answers)
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("answers = %q, want %q", got, want)
	}
}

func (d *desktop) relay() (g *live, notifier *DBus, end func()) {
	g, notifier = &live{changed: make(chan struct{}, 1), settings: make(chan struct{})}, NewDBus(d.address)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { Relay(ctx, g, notifier, g.hide.Load, g.settings, func() { g.opened.Add(1) }) })
	end = func() {
		cancel()
		running.Wait()
		_ = notifier.Close()
	}
	d.t.Cleanup(end)
	return g, notifier, end
}

func TestEachButtonAnswersItsOwnAsk(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	d.startDunst("full")
	g, _, _ := d.relay()
	g.add(ask("one", "git push"), ask("two", "git push"), ask("three", "git push"), ask("four", "git push"))
	d.await(4)
	d.click(`^#Deny .*in two`)
	d.await(3)
	d.click(`^#Allow .*in three`)
	d.await(2)
	d.click(`^#Answer in Zed .*in one`)
	d.await(1)
	g.expect(t, "two deny", "three once", "one zed")

	d.click(`^#Open`)
	eventually(t, "the window opens", func() bool { return g.opened.Load() == 1 })
	g.expect(t, "two deny", "three once", "one zed")
}

func TestNotificationsFollowTheAsks(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	d.startDunst("full")
	g, _, end := d.relay()
	// With their details hidden all read alike, and dunst merges what does.
	g.hide.Store(true)
	for n := range maxShown + 1 {
		g.add(ask(fmt.Sprint(n), "make deploy"))
	}
	d.await(maxShown)
	g.remove("0")
	g.remove("1")
	g.remove("2")
	d.await(maxShown - 2)
	end()
	d.await(0)
	g.expect(t)
}

func TestHidingDetailsReachesWhatIsOnScreen(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	d.startDunst("full")
	g, notifier, _ := d.relay()
	notices := NewNotices(notifier, nil)
	notices.Set(t.Context(), engine.Problem{Message: "A fault in a private project."})
	g.add(ask("one", "./migrate --private"))
	d.await(2)

	notices.HideDetails(true)
	d.await(1)
	g.hide.Store(true)
	// The second is taken only once the first has had its effect.
	g.settings <- struct{}{}
	g.settings <- struct{}{}
	d.await(1)
	if body := d.lastBody(); !strings.Contains(body, "hidden") || strings.Contains(body, "migrate") {
		t.Errorf("the screen shows %q", body)
	}
	g.expect(t)
}

func TestDismissalIsNoAnswerAndIsRespected(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	d.startDunst("full")
	g, _, _ := d.relay()
	g.add(ask("dismissed", "git push"))
	d.await(1)
	d.call("NotificationCloseAll")
	d.await(0)
	g.add(ask("later", "git push"))
	d.await(1)
	d.click(`^#Allow`)
	g.expect(t, "later once")
	d.await(0)
}

func TestOnlyTheDaemonsClickCounts(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	d.startDunst("full")
	g, _, _ := d.relay()
	g.add(ask("one", "git push"))
	d.await(1)
	for id := range uint32(10) {
		check(t, d.conn.Emit(daemonPath, daemonName+".ActionInvoked", id, string(gate.AllowOnce)))
	}
	// The bus keeps the order, so those arrive before the real click.
	d.click(`^#Deny`)
	g.expect(t, "one deny")
}

func TestAskReturnsWhenItsAnswerIsNotTaken(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	d.startDunst("full")
	g, _, _ := d.relay()
	g.add(ask("granted", "git push"))
	d.await(1)
	d.click(`^#Answer in Zed`)
	g.expect(t, "granted zed")
	eventually(t, "the ask is back, with the cause", func() bool {
		return d.onScreen() == 1 && strings.Contains(d.lastBody(), "Zed would not prompt now")
	})
}

func TestMarkupIsEscapedOnlyWhereItIsRead(t *testing.T) {
	t.Parallel()
	for markup, want := range map[string]string{"full": "sort &lt;in &gt;out &amp;&amp; ls\\x00\n", "no": "sort <in >out && ls\\x00\n"} {
		d := newDesktop(t)
		d.startDunst(markup)
		g, _, _ := d.relay()
		g.add(ask("one", "sort <in >out && ls\x00"))
		d.await(1)
		if body := d.lastBody(); !strings.HasPrefix(body, want) {
			t.Errorf("with markup = %s the body is %q", markup, body)
		}
	}
}

func TestDaemonOrBusThatComesLater(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	g, notifier, _ := d.relay()
	g.add(ask("one", "git push"))
	if fault := notifier.Check(t.Context()); fault == nil || !strings.Contains(fault.Error(), "no notification daemon is running. Start one") {
		t.Fatalf("fault = %v", fault)
	}
	dunst := d.startDunst("full")
	d.await(1)
	if fault := notifier.Check(t.Context()); fault != nil {
		t.Fatal(fault)
	}

	stop(dunst)
	d.await(-1)
	dunst = d.startDunst("full")
	d.await(1)

	stop(d.bus)
	stop(dunst)
	eventually(t, "the bus is missed", func() bool {
		fault := notifier.Check(t.Context())
		return fault != nil && strings.Contains(fault.Message, "session bus")
	})
	d.startBus()
	d.startDunst("full")
	d.await(1)
	d.click(`^#Allow`)
	g.expect(t, "one once")
}

func TestFrozenDaemonIsAFault(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	dunst := d.startDunst("full")
	_, notifier, _ := d.relay()
	if fault := notifier.Check(t.Context()); fault != nil {
		t.Fatal(fault)
	}
	check(t, dunst.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(dunst.Process.Pid, nil, syscall.WUNTRACED, nil)
	check(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := notifier.Show(ctx, Notification{Title: "x"}, nil); err == nil || !strings.Contains(err.Error(), "does not answer. Restart it") {
		t.Fatalf("err = %v", err)
	}
}

func TestAFaultIsAnnouncedOnce(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	_, notifier, _ := d.relay()
	notices := NewNotices(staying{notifier}, nil)
	reviewer := engine.Problem{File: "reviewer", Message: "Ollama is not running.", Fix: "Start it."}
	notices.Set(t.Context(), reviewer) // with no daemon, this does not count
	d.startDunst("full")
	notices.Set(t.Context(), reviewer)
	reviewer.Message = "Ollama timed out."
	notices.Set(t.Context(), reviewer)
	d.await(1)
	notices.Set(t.Context())
	d.await(0)
	notices.Set(t.Context(), reviewer, engine.Problem{File: "policy", Message: "Line 3 is broken.", Fix: "Mend it."})
	d.await(1)
	if body := d.lastBody(); body != "Line 3 is broken.\nMend it." {
		t.Errorf("body = %q", body)
	}
}

// staying keeps notices from expiring under a slow test.
type staying struct{ Notifier }

func (s staying) Show(ctx context.Context, n Notification, done func(string)) (func(), error) {
	n.Stays = true
	return s.Notifier.Show(ctx, n, done)
}

func TestAlwaysIsOfferedWithItsWords(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	d.startDunst("full")
	g, _, _ := d.relay()
	g.add(offering(ask("one", "git push")), offering(ask("two", "git push")))
	d.await(2)
	d.click(`^#Always .*in two`)
	d.await(1)
	g.expect(t, "two always")
	if body := d.lastBody(); !strings.Contains(body, "Always, in this project: Push “feature” to “origin”.") {
		t.Errorf("the body is %q", body)
	}
}
