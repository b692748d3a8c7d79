package main

import (
	"context"
	"sync"

	"chaperone/app/desktop/screens"
	"chaperone/app/notify"
)

// desktop stands in for the system's dialogs, browser, clipboard and notifications.
type desktop struct {
	mu   sync.Mutex
	pick string
	log  []string
}

func (d *desktop) note(event string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.log = append(d.log, event)
}

func (d *desktop) PickFolder(string) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	picked := d.pick
	d.pick = ""
	return picked, nil
}

func (d *desktop) PickFile(title string) (string, error)    { return d.PickFolder(title) }
func (d *desktop) SaveFile(title, _ string) (string, error) { return d.PickFolder(title) }
func (d *desktop) OpenURL(url string)                       { d.note("open " + url) }
func (d *desktop) Copy(text string) error                   { d.note("copy " + text); return nil }
func (d *desktop) Emit(topic screens.Topic)                 { send(reply{Hint: topic}) }
func (d *desktop) Hide()                                    { d.note("hide") }
func (d *desktop) Quit()                                    { d.note("quit") }

func (d *desktop) Show(_ context.Context, n notify.Notification, _ func(string)) (func(), error) {
	d.note("notify " + n.Title + "\n" + n.Body)
	return func() { d.note("withdraw " + n.Title) }, nil
}
