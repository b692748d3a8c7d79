//go:build desktop

package desktop

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	goruntime "runtime"
	"strings"
	"sync"

	"github.com/wailsapp/wails/v2/pkg/runtime"

	"chaperone/app/notify"
	"chaperone/engine"
)

// wailsDefault is Wails's name for a click on the notification itself.
const wailsDefault = "DEFAULT_ACTION"

// notifier shows notifications through Wails, for macOS and Windows.
type notifier struct {
	host *host
	// start runs once Wails has started. On macOS it asks the user for permission, without waiting.
	start func() *engine.Problem

	mu sync.Mutex
	// shown maps each notification's random ID to its callback. Windows cannot
	// take a notification down, so a click on one that is not here is ignored.
	shown map[string]func(action string)
}

// newNotifier returns nil on Linux, where the service speaks D-Bus itself: Wails
// there takes a dismissal for a click, and a click from any sender.
func newNotifier(h *host) notify.Notifier {
	if goruntime.GOOS != "darwin" && goruntime.GOOS != "windows" {
		return nil
	}
	n := &notifier{host: h, shown: map[string]func(string){}}
	n.start = sync.OnceValue(func() *engine.Problem {
		ctx := h.wails()
		if err := runtime.InitializeNotifications(ctx); err != nil {
			return &engine.Problem{Message: "Notifications cannot be set up: " + err.Error() + ".", Fix: "Answer in Chaperone's window.", Err: err}
		}
		runtime.OnNotificationResponse(ctx, n.clicked)
		go func() { _, _ = runtime.RequestNotificationAuthorization(ctx) }()
		return nil
	})
	go func() { _ = n.start() }()
	return n
}

// Check implements [notify.System].
func (n *notifier) Check(context.Context) *engine.Problem {
	if fault := n.start(); fault != nil || n.host.ended.Load() {
		return fault
	}
	if allowed, err := runtime.CheckNotificationAuthorization(n.host.wails()); !allowed {
		return &engine.Problem{Message: "Chaperone may not show notifications.", Fix: "Allow them in System Settings, under Notifications.", Err: err}
	}
	return nil
}

// Close implements [notify.System]. Wails holds nothing that outlives the program.
func (*notifier) Close() error { return nil }

// Show implements [notify.Notifier].
func (n *notifier) Show(ctx context.Context, content notify.Notification, done func(string)) (func(), error) {
	if fault := n.Check(ctx); fault != nil {
		return nil, fault
	}
	app := n.host.wails()
	// Buttons belong to a category, which is named after them so that there are only a few.
	var category runtime.NotificationCategory
	for _, action := range content.Actions {
		if action.ID != notify.Open {
			category.Actions = append(category.Actions, runtime.NotificationAction{ID: action.ID, Title: action.Label})
		}
	}
	category.ID = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, category.Actions)))
	if err := runtime.RegisterNotificationCategory(app, category); err != nil {
		return nil, err
	}

	id := rand.Text()
	n.mu.Lock()
	n.shown[id] = done
	n.mu.Unlock()
	err := runtime.SendNotificationWithActions(app, runtime.NotificationOptions{
		ID: id, CategoryID: category.ID, Title: asToastText(content.Title), Body: asToastText(content.Body),
	})
	if err != nil {
		n.take(id)
		return nil, err
	}
	return func() {
		if n.take(id) != nil && !n.host.ended.Load() {
			_ = runtime.RemoveDeliveredNotification(app, id)
		}
	}, nil
}

// asToastText keeps text inside the CDATA section that Windows toasts put it in.
func asToastText(text string) string {
	if goruntime.GOOS != "windows" {
		return text
	}
	return strings.ReplaceAll(text, "]]>", "]]]]><![CDATA[>")
}

func (n *notifier) take(id string) func(string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	done := n.shown[id]
	delete(n.shown, id)
	return done
}

func (n *notifier) clicked(result runtime.NotificationResult) {
	if result.Error != nil {
		return
	}
	action := result.Response.ActionIdentifier
	if action == wailsDefault {
		action = notify.Open
	}
	if done := n.take(result.Response.ID); done != nil {
		done(action)
	}
}
