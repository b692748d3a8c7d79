package notify

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"chaperone/engine"

	"github.com/godbus/dbus/v5"
)

const (
	busName    = "org.freedesktop.DBus"
	daemonName = "org.freedesktop.Notifications"
	daemonPath = "/org/freedesktop/Notifications"
	// callTimeout bounds each exchange with the bus, where a frozen daemon would
	// otherwise hold us for 25 seconds.
	callTimeout = 5 * time.Second
)

var escapeMarkup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// DBus speaks the freedesktop.org notification protocol.
type DBus struct {
	address string

	// mu is held while a notification is being sent, so that a quick click
	// finds it in shown.
	mu     sync.Mutex
	conn   *dbus.Conn
	shown  map[shownKey]*shown
	closed bool
}

// shownKey names a notification by its number and the unique bus name of the
// daemon that gave it. The bus itself stamps a signal's sender, so no other
// program, and no later daemon that counts from 1 again, can answer for it.
type shownKey struct {
	daemon string
	id     uint32
}

type shown struct {
	conn    *dbus.Conn
	actions []Action
	done    func(string)
}

// NewDBus returns a notifier for the bus at address, or for the session's bus if that is empty.
func NewDBus(address string) *DBus {
	return &DBus{address: address, shown: map[shownKey]*shown{}}
}

// Show implements [Notifier]. Its error is a [*engine.Problem].
func (d *DBus) Show(ctx context.Context, n Notification, done func(string)) (func(), error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, fault := d.connect(ctx)
	if fault != nil {
		return nil, fault
	}
	daemon, capabilities, fault := findDaemon(ctx, conn)
	if fault != nil {
		return nil, fault
	}

	if slices.Contains(capabilities, "body-markup") {
		n.Body = escapeMarkup.Replace(n.Body)
	}
	// A daemon that shows no text gets no buttons: nobody should allow unseen.
	if !canAnswer(capabilities) {
		n.Actions = nil
	}
	actions := []string{}
	for _, action := range n.Actions {
		actions = append(actions, action.ID, action.Label)
	}
	hints := map[string]dbus.Variant{"desktop-entry": dbus.MakeVariant("chaperone"), "urgency": dbus.MakeVariant(byte(1))}
	key := shownKey{daemon: daemon}
	err := conn.Object(daemon, daemonPath).CallWithContext(ctx, daemonName+".Notify", 0,
		"Chaperone", uint32(0), "chaperone", n.Title, n.Body, actions, hints, expiry(n)).Store(&key.id)
	if err != nil {
		return nil, notAnswering(err)
	}
	entry := &shown{conn: conn, actions: n.Actions, done: done}
	d.shown[key] = entry
	return func() { d.withdraw(key, entry) }, nil
}

// expiry gives the protocol's timeout: milliseconds, 0 for never, -1 for the desktop's own.
func expiry(n Notification) int32 {
	switch {
	case !n.Until.IsZero():
		return int32(min(max(time.Until(n.Until).Milliseconds(), 1), math.MaxInt32))
	case n.Stays:
		return 0
	default:
		return -1
	}
}

func (d *DBus) withdraw(key shownKey, entry *shown) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shown[key] == entry {
		delete(d.shown, key)
		takeDown(entry.conn, key)
	}
}

// takeDown waits for no reply: there is nothing to do about a failure.
func takeDown(conn *dbus.Conn, key shownKey) {
	conn.Object(key.daemon, daemonPath).Go(daemonName+".CloseNotification", dbus.FlagNoReplyExpected, nil, key.id)
}

// Check implements [System].
func (d *DBus) Check(ctx context.Context) *engine.Problem {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	d.mu.Lock()
	conn, fault := d.connect(ctx)
	d.mu.Unlock()
	if fault != nil {
		return fault
	}
	_, capabilities, fault := findDaemon(ctx, conn)
	if fault == nil && !canAnswer(capabilities) {
		return &engine.Problem{
			Message: "This desktop's notifications have no buttons.",
			Fix:     `Answer in Chaperone's window, or set "ask_in": "zed" in the policy.`,
		}
	}
	return fault
}

func canAnswer(capabilities []string) bool {
	return slices.Contains(capabilities, "actions") && slices.Contains(capabilities, "body")
}

// Close leaves the bus.
func (d *DBus) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	if d.conn == nil {
		return nil
	}
	return d.conn.Close()
}

// connect returns the live connection, making one if need be. The caller holds mu.
func (d *DBus) connect(ctx context.Context) (*dbus.Conn, *engine.Problem) {
	if d.conn != nil && d.conn.Connected() {
		return d.conn, nil
	}
	conn, err := d.dial(ctx)
	if err != nil {
		return nil, &engine.Problem{
			Message: "Chaperone cannot show notifications, as it cannot reach the desktop's session bus.",
			Fix:     `Start it from your desktop session, or set "ask_in": "zed" in the policy.`,
			Err:     err,
		}
	}
	signals := make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	go d.listen(conn, signals)
	d.conn = conn
	return conn, nil
}

func (d *DBus) dial(ctx context.Context) (conn *dbus.Conn, err error) {
	if d.closed {
		return nil, dbus.ErrClosed
	}
	// A click is followed at once by a close, and the order matters.
	inOrder := dbus.WithSignalHandler(dbus.NewSequentialSignalHandler())
	if d.address == "" {
		conn, err = dbus.SessionBusPrivateNoAutoStartup(inOrder)
	} else {
		conn, err = dbus.Dial(d.address, inOrder)
	}
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err = conn.Auth(nil); err == nil {
		err = conn.Hello()
	}
	if err == nil {
		err = errors.Join(
			conn.AddMatchSignal(dbus.WithMatchInterface(daemonName), dbus.WithMatchObjectPath(daemonPath)),
			conn.AddMatchSignal(dbus.WithMatchSender(busName), dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, daemonName)),
		)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// findDaemon returns the unique name of the notification daemon and what it can
// do. Asking by its well-known name starts one that runs only on demand.
func findDaemon(ctx context.Context, conn *dbus.Conn) (daemon string, capabilities []string, fault *engine.Problem) {
	err := conn.Object(daemonName, daemonPath).CallWithContext(ctx, daemonName+".GetCapabilities", 0).Store(&capabilities)
	if err == nil {
		err = conn.BusObject().CallWithContext(ctx, busName+".GetNameOwner", 0, daemonName).Store(&daemon)
	}
	switch {
	case err == nil:
		return daemon, capabilities, nil
	case ctx.Err() != nil:
		return "", nil, notAnswering(err)
	default:
		return "", nil, &engine.Problem{
			Message: "Chaperone cannot show notifications, as no notification daemon is running.",
			Fix:     `Start one, such as dunst or mako, or set "ask_in": "zed" in the policy.`,
			Err:     err,
		}
	}
}

func notAnswering(err error) *engine.Problem {
	return &engine.Problem{Message: "The desktop's notification daemon does not answer.", Fix: "Restart it, or log out and in again.", Err: err}
}

func (d *DBus) listen(conn *dbus.Conn, signals <-chan *dbus.Signal) {
	for signal := range signals {
		var (
			key               = shownKey{daemon: signal.Sender}
			action, name, was string
		)
		switch signal.Name {
		case daemonName + ".ActionInvoked":
			if dbus.Store(signal.Body, &key.id, &action) == nil {
				d.end(action, func(k shownKey, entry *shown) bool {
					return k == key && slices.ContainsFunc(entry.actions, func(a Action) bool { return a.ID == action })
				})
			}
		case daemonName + ".NotificationClosed":
			if dbus.Store(signal.Body, &key.id, new(uint32)) == nil {
				d.end(Dismissed, func(k shownKey, _ *shown) bool { return k == key })
			}
		case busName + ".NameOwnerChanged":
			if signal.Sender == busName && dbus.Store(signal.Body, &name, &was, new(string)) == nil {
				d.end(Lost, func(k shownKey, _ *shown) bool { return k.daemon == was })
			}
		}
	}
	d.end(Lost, func(_ shownKey, entry *shown) bool { return entry.conn == conn })
}

// end reports what became of the notifications that match, and forgets them.
func (d *DBus) end(action string, match func(shownKey, *shown) bool) {
	var ended []*shown
	d.mu.Lock()
	for key, entry := range d.shown {
		if match(key, entry) {
			delete(d.shown, key)
			ended = append(ended, entry)
			if action != Dismissed && action != Lost {
				takeDown(entry.conn, key) // some daemons leave it up after a click
			}
		}
	}
	d.mu.Unlock()
	for _, entry := range ended {
		entry.done(action)
	}
}
