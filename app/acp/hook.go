package acp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tidwall/gjson"

	"chaperone/app/api"
)

// HookFlag makes "chaperone acp" the hook that an agent runs before a call. The proxy's socket follows it.
const HookFlag = "--hook"

// hookOptions are what Zed's prompt offers for a call that comes through the hook.
const hookOptions = `[{"optionId":"allow","name":"Allow","kind":"allow_once"},{"optionId":"deny","name":"Deny","kind":"reject_once"}]`

// RunHook hands a call to the proxy at socket, and waits. The call may run only if the error is nil.
// The error's text is for the agent's model.
func RunHook(socket string, call io.Reader) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return unchecked(err)
	}
	defer conn.Close()
	if _, err := io.Copy(conn, call); err != nil {
		return unchecked(err)
	}
	var result api.StepResult
	if err := json.NewDecoder(conn).Decode(&result); err != nil {
		return unchecked(err)
	}
	if !result.Runs {
		return errors.New(result.Message)
	}
	return nil
}

func unchecked(err error) error {
	return errors.New(api.Denied("It could not be checked: " + err.Error() + ".").Message)
}

// listenForHooks opens a private socket in dir. Zed ends a proxy by killing it, so it first removes those that are left.
func listenForHooks(dir string) (listener net.Listener, socket string, err error) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if left := filepath.Join(dir, entry.Name()); filepath.Ext(left) == ".hook" && errors.Is(knock(left), syscall.ECONNREFUSED) {
			os.Remove(left)
		}
	}
	socket = filepath.Join(dir, rand.Text()[:8]+".hook")
	if listener, err = api.Listen(socket); err != nil {
		return nil, "", err
	}
	if err := knock(socket); err != nil {
		return nil, "", errors.Join(err, listener.Close())
	}
	return listener, socket, nil
}

func knock(socket string) error {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return err
	}
	return conn.Close()
}

// serveHooks answers the hook's runs until ctx ends.
func (p *proxy) serveHooks(ctx context.Context, listener net.Listener) {
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go p.serveHook(conn)
	}
}

func (p *proxy) serveHook(conn net.Conn) {
	defer conn.Close()
	var h hookCall
	if json.NewDecoder(io.LimitReader(conn, maxLine)).Decode(&h) != nil {
		return
	}
	h.readTranscript()
	answer := make(chan string, 1)
	a := p.hookAsk(h, answer)
	if a == nil {
		return
	}
	go func() {
		// The hook sends no more, so this ends when the agent stops it.
		_, _ = io.Copy(io.Discard, conn)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.withdraw(a)
	}()
	m := parse(<-answer)
	result := api.StepResult{Runs: a.allows(m), Message: gjson.Get(m.line, "error.message").Str}
	if m.result.Get("outcome.outcome").Str == "selected" {
		result.Message = "The user refused this call. Do not try it another way: ask them how to go on."
	} else if result.Message == "" {
		result = api.Denied("It was stopped before it had an answer.")
	}
	if json.NewEncoder(conn).Encode(result) != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		a.allowed = false
		p.reportDropped(a)
	}
}

// hookAsk starts the ask that the agent would have sent for the call. It returns nil once the proxy has ended.
func (p *proxy) hookAsk(h hookCall, answer chan<- string) *ask {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil
	}
	s := p.session(h.Session)
	mode, _ := s.owner().panel.state()
	r, card := h.read(view{session: s}, p.agent.doubtful(mode))
	if h.Parent == "" {
		// Some providers use a call's ID again.
		delete(p.released, callKey{s.owner(), h.ID})
	}
	p.lastID++
	m := parse(request(fmt.Sprintf(`"chaperone-%d"`, p.lastID), "session/request_permission",
		object{"sessionId": s.id, "toolCall": card, "options": json.RawMessage(hookOptions)}))
	a := p.newAsk(m)
	a.hook, a.call = &hookRun{r, answer}, new(toolCall)
	p.start(a)
	return a
}

// hookRun is the hook's side of an ask.
type hookRun struct {
	reading reading
	// answer takes the one answer, in the form that the agent would get.
	answer chan<- string
}
