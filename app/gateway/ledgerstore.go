package gateway

import (
	"fmt"

	"chaperone/app/history"
	"chaperone/engine"
)

// digests stand for the parts of grants in the history, as a command may hold a password.
func digests(grants ...engine.Grant) (all []string) {
	for _, grant := range grants {
		if len(grant.Texts) == 0 {
			all = append(all, digest(grant.Tool))
		}
		for _, text := range grant.Texts {
			all = append(all, digest(grant.Tool, text))
		}
	}
	return all
}

// restore takes up, once, the calls that an earlier run left in Zed's prompt. The caller holds mu.
func (l *ledger) restore() error {
	if l.restored {
		return nil
	}
	prompts, err := l.store.Prompts()
	if err != nil {
		return fmt.Errorf("the history cannot tell which calls wait in Zed's prompt: %w", err)
	}
	for _, p := range prompts {
		l.entries = append(l.entries, &entry{thread: p.Thread, until: p.Until, barred: p.Digest})
	}
	l.restored = true
	return nil
}

// save stores what a thread's calls in Zed's prompt need. If the history cannot be
// written, which it reports to the user, they are known until the service stops.
func (l *ledger) save(thread string) {
	l.saving.Lock()
	defer l.saving.Unlock()
	var prompts []history.Prompt
	l.mu.Lock()
	for _, e := range l.entries {
		if e.thread != thread {
			continue
		}
		for _, part := range e.stored() {
			prompts = append(prompts, history.Prompt{Thread: thread, Digest: part, Until: e.until})
		}
	}
	l.mu.Unlock()
	_ = l.store.SavePrompts(thread, prompts)
}

// stored lists the digests by which an entry outlives a restart.
func (e *entry) stored() []string {
	if e.barred != "" {
		return []string{e.barred}
	}
	return digests(e.needs...)
}
