package gate

import (
	"fmt"
	"slices"

	"chaperone/app/history"
	"chaperone/engine"
)

// digests stand for a grant's texts and for entries of the sandbox in the history, as a command may hold a password.
func digests(grant engine.Grant, entries []string) (all []string) {
	if grant.Tool != "" && len(grant.Texts) == 0 {
		all = append(all, history.Digest(grant.Tool))
	}
	for _, text := range grant.Texts {
		all = append(all, history.Digest(grant.Tool, text))
	}
	for _, entry := range entries {
		all = append(all, history.Digest("", entry))
	}
	return all
}

// restore takes up, once, the calls that an earlier run left in Zed's prompt. The caller holds mu.
func (l *ledger) restore() error {
	if l.restored || l.store == nil {
		return nil
	}
	prompts, err := l.store.Prompts()
	if err != nil {
		return fmt.Errorf("the history cannot tell which calls wait in Zed's prompt: %w", err)
	}
	for _, p := range prompts {
		l.claims = append(l.claims, &claim{conversation: p.Thread, until: p.Until, barred: p.Digest})
	}
	l.restored = true
	return nil
}

// save stores what a conversation's calls in Zed's prompt need. If the history cannot be
// written, which it reports to the user, they are known until the service stops.
func (l *ledger) save(conversation string) {
	l.saving.Lock()
	defer l.saving.Unlock()
	var prompts []history.Prompt
	l.mu.Lock()
	for _, cl := range l.claims {
		if cl.conversation != conversation {
			continue
		}
		for _, part := range cl.stored() {
			prompts = append(prompts, history.Prompt{Thread: conversation, Digest: part, Until: cl.until})
		}
	}
	l.mu.Unlock()
	_ = l.store.SavePrompts(conversation, prompts)
}

// stored lists the digests by which a claim outlives a restart.
func (cl *claim) stored() (all []string) {
	if cl.barred != "" {
		return []string{cl.barred}
	}
	for _, need := range cl.needs {
		all = append(all, digests(need, entriesFor(need))...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
