package gate

import (
	"fmt"
	"slices"

	"chaperone/app/history"
	"chaperone/engine"
)

// digests stand for the parts of grants in the history, as a command may hold a password.
func digests(grants ...engine.Grant) (all []string) {
	for _, grant := range grants {
		if grant.Tool != "" && len(grant.Texts) == 0 {
			all = append(all, history.Digest(grant.Tool))
		}
		for _, text := range grant.Texts {
			all = append(all, history.Digest(grant.Tool, text))
		}
		for _, name := range slices.Concat(grant.Hosts, grant.WritePaths) {
			all = append(all, history.Digest("", name))
		}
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
func (cl *claim) stored() []string {
	if cl.barred != "" {
		return []string{cl.barred}
	}
	return digests(cl.needs...)
}
