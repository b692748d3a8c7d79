package reviewer

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// replyTokens is the room kept for a reply, and templateTokens for the server's own markup.
	replyTokens    = 256
	templateTokens = 64
	// largestReply bounds what is read from a server. Lists of models are the longest.
	largestReply = 16 << 20
)

// Client talks to one model. It is safe for concurrent use. Its errors are a
// [*Failure] or [context.Canceled], and its only deadline is that of the context.
type Client struct {
	// Meter, if set before the first request, counts what the model answers.
	Meter *Meter
	// Permit, if set before the first request, is told the estimated size of each prompt, and can refuse it.
	Permit func(tokens int) error

	server        Server
	model, key    string
	contextTokens int
	// latest is set in place of key by [NewBorrowingClient].
	latest func() (*Loan, error)
	// servedBy is the hosted service's name for the model's provider.
	servedBy atomic.Pointer[string]

	mu sync.Mutex
	// habits holds what the server has been found to accept.
	habits habits
}

// NewClient makes no request. The key may be empty, and so may the model if the
// client only lists models. Zero contextTokens means [Server.ContextTokens].
func NewClient(server Server, model, key string, contextTokens int) *Client {
	c := &Client{server: server, model: model, key: key, contextTokens: cmp.Or(max(contextTokens, 0), server.ContextTokens())}
	c.habits = c.firstHabits()
	return c
}

// Prompt gives exactly what [Client.Review] would be sent for the case.
func (c *Client) Prompt(of Case) (Prompt, error) { return NewPrompt(of, c.budget()) }

func (c *Client) budget() int { return c.contextTokens - c.replyRoom() - templateTokens }

// alwaysThinks reports whether the model is one that can be told to think little, but not to stop.
func (c *Client) alwaysThinks() bool { return strings.Contains(strings.ToLower(c.model), "gpt-oss") }

// replyRoom is the part of the context that is kept for the reply.
func (c *Client) replyRoom() int {
	if c.alwaysThinks() {
		return max(replyTokens, min(thinkingTokens, c.contextTokens/4))
	}
	return replyTokens
}

// Review asks for a verdict.
func (c *Client) Review(ctx context.Context, prompt Prompt) (Opinion, error) {
	reply, err := c.complete(ctx, prompt, verdictForm)
	if err != nil {
		return Opinion{}, err
	}
	return parseOpinion(reply)
}

func (c *Client) permit(prompt Prompt) error {
	if c.Permit == nil {
		return nil
	}
	return c.Permit(prompt.Tokens())
}

func (c *Client) complete(ctx context.Context, prompt Prompt, f form) (string, error) {
	if err := c.permit(prompt); err != nil {
		return "", err
	}
	chat := c.chatDirect
	switch c.server.dialect {
	case chatAPI:
		chat = c.chatOpenAI
	case ollamaAPI:
		chat = c.chatOllama
	}
	reply, err := whileBusy(ctx, func() (string, error) { return chat(ctx, prompt, f) })
	return reply, c.explain(ctx, err)
}

// Model is a model that a server offers.
type Model struct {
	Name string `json:"name"`
	// Bytes and Parameters ("4.0B") are known only of Ollama's models.
	Bytes      int64  `json:"bytes"`
	Parameters string `json:"parameters"`
	// RemoteHost is where Ollama sends the prompts of a cloud model.
	RemoteHost string `json:"remote_host"`
}

// Cloud names the host to which Ollama sends the model's prompts, or gives "".
func (m Model) Cloud() string {
	if m.RemoteHost == "" && (strings.HasSuffix(m.Name, ":cloud") || strings.HasSuffix(m.Name, "-cloud")) {
		return "ollama.com"
	}
	if remote, err := url.Parse(m.RemoteHost); err == nil && remote.Host != "" {
		return remote.Hostname()
	}
	return m.RemoteHost
}

// Small reports whether the model is known to have under three billion
// parameters. Such models allow or stop nearly everything.
func (m Model) Small() bool {
	billions, err := strconv.ParseFloat(strings.TrimSuffix(m.Parameters, "B"), 64)
	return strings.HasSuffix(m.Parameters, "M") || err == nil && billions < 3
}

// Models lists the server's models by name, without those that only make embeddings.
func (c *Client) Models(ctx context.Context) ([]Model, error) {
	list := c.listDirect
	switch c.server.dialect {
	case chatAPI:
		list = c.listOpenAI
	case ollamaAPI:
		list = c.listOllama
	}
	models, err := list(ctx)
	models = slices.DeleteFunc(models, func(m Model) bool { return strings.Contains(m.Name, "embed") })
	slices.SortFunc(models, func(a, b Model) int { return cmp.Compare(a.Name, b.Name) })
	return models, c.explain(ctx, err)
}

// httpClient follows no redirect, which could carry the prompt and key to a
// server that the user did not choose.
func (c *Client) httpClient() *http.Client {
	return &http.Client{
		Transport:     keyed{c},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// keyed adds the key to requests. It gives errors by status in one form, as the
// client libraries lose the status of some and take an empty one for success.
type keyed struct{ *Client }

func (k keyed) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	secrets, err := k.sign(request)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	response, err := k.server.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status alone will do
		if response.Header.Get("X-Zed-Expired-Token")+response.Header.Get("X-Zed-Outdated-Token") != "" && k.server.dialect == hostedAPI {
			return nil, ErrExpired
		}
		refusal := newStatusError(response.StatusCode, body)
		refusal.advise(response.Header)
		refusal.message = without(refusal.message, secrets) // the loan may be gone when the error is put into words
		return nil, refusal
	}
	if !strings.HasSuffix(request.URL.Path, "/api/pull") {
		response.Body = http.MaxBytesReader(nil, response.Body, largestReply)
	}
	return response, nil
}

// sign adds the key or the loan's credentials, and lists them.
func (k keyed) sign(request *http.Request) (secrets []string, err error) {
	key := k.key
	if k.latest != nil {
		loan, err := k.latest()
		if err != nil {
			return nil, err
		}
		if !loan.sign(request) {
			return nil, &Failure{Waiting, "its connection has changed"}
		}
		if secrets = loan.secrets(); k.server.connection == openCode {
			key = loan.key() // Zed's request may have been in another dialect
		}
	}
	messages := k.server.dialect == messagesAPI
	if messages && request.Header.Get("Anthropic-Version") == "" {
		request.Header.Set("Anthropic-Version", "2023-06-01")
	}
	if key != "" && messages {
		request.Header.Set("X-Api-Key", key)
	}
	if provider, _ := k.server.Provider(); key != "" && provider.ID != anthropic {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	return secrets, nil
}
