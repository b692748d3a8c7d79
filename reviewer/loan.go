package reviewer

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/engine/providers"
)

// Loan is what the reviewer borrows from one of Zed's requests: where it went, and
// its credentials. It never changes, and has no form that can be printed or stored.
type Loan struct {
	Way
	header http.Header
	query  url.Values
}

// Way is the part of a [Loan] that holds no credential. A client suits all loans with its way.
type Way struct {
	// root is the address that the dialect's endpoints are added to.
	root    url.URL
	dialect dialect
	// model and contextTokens are those that Zed asked Ollama for.
	model         string
	contextTokens int
}

// Format keeps the credentials out of any message that a loan strays into.
func (*Loan) Format(f fmt.State, _ rune) { _, _ = fmt.Fprint(f, "a loan") }

// endpoints finds the dialect by the end of a request's path. The first that fits counts.
var endpoints = []struct {
	end     *regexp.Regexp
	dialect dialect
}{
	{regexp.MustCompile(`/chat/completions$`), chatAPI},
	{regexp.MustCompile(`/responses$`), responsesAPI},
	{regexp.MustCompile(`/messages$`), messagesAPI},
	{regexp.MustCompile(`/api/chat$`), ollamaAPI},
	{regexp.MustCompile(`/models/.*:(streamG|g)enerateContent$`), googleAPI},
	{regexp.MustCompile(`/completions$`), hostedAPI},
}

// ownHeaders describe one request's body or model, and are not borrowed.
var ownHeaders = []string{"Accept", "Accept-Encoding", "Content-Type", "Content-Encoding", "Anthropic-Beta", "Idempotency-Key"}

// NewLoan borrows from a request for a model's reply. It gives nil for any other request.
func NewLoan(target *url.URL, header http.Header, body string) *Loan {
	for _, endpoint := range endpoints {
		at := endpoint.end.FindStringIndex(target.Path)
		if at == nil {
			continue
		}
		root := url.URL{Scheme: target.Scheme, Host: target.Host, Path: strings.Clone(target.Path[:at[0]])}
		loan := &Loan{Way{root: root, dialect: endpoint.dialect}, header.Clone(), target.Query()}
		loan.query.Del("alt")
		for _, name := range ownHeaders {
			loan.header.Del(name)
		}
		if user := target.User; user != nil && header.Get("Authorization") == "" {
			password, _ := user.Password()
			loan.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		}
		if loan.dialect == ollamaAPI {
			// A clone, or the loan would keep the whole thread in memory.
			loan.model, loan.contextTokens = strings.Clone(gjson.Get(body, "model").Str), int(gjson.Get(body, "options.num_ctx").Int())
		}
		return loan
	}
	return nil
}

// sign adds the credentials to a request, if that goes where Zed's went.
func (l *Loan) sign(request *http.Request) bool {
	if request.URL.Scheme != l.root.Scheme || request.URL.Host != l.root.Host {
		return false
	}
	for name, values := range l.header {
		request.Header[name] = slices.Clone(values)
	}
	query := request.URL.Query()
	for name, values := range l.query {
		query[name] = values
	}
	request.URL.RawQuery = query.Encode()
	return true
}

// key is the API key, in whichever of the two usual headers it came.
func (l *Loan) key() string {
	return cmp.Or(l.header.Get("X-Api-Key"), strings.TrimPrefix(l.header.Get("Authorization"), "Bearer "))
}

// secrets lists what a server's words must not repeat. Any custom header may be a credential.
func (l *Loan) secrets() (secrets []string) {
	for name, values := range l.header {
		if name != "User-Agent" && name != "Anthropic-Version" && !strings.HasPrefix(name, "X-Zed-") {
			for _, value := range values {
				secrets = append(secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
			}
		}
	}
	for _, values := range l.query {
		for _, value := range values {
			secrets = append(secrets, value, url.QueryEscape(value))
		}
	}
	// A shorter one is no secret, and would be found within ordinary words.
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < 4 })
}

// Connected is the server behind one of Chaperone's connections. Its address only names it:
// requests need [NewBorrowingClient]. An upstream that is empty or unreadable gives a server with no address.
func Connected(name, upstream string) Server {
	s := Server{connection: name, base: &url.URL{}}
	if base, err := url.Parse(upstream); err == nil {
		s.base = &url.URL{Scheme: base.Scheme, Host: strings.ToLower(base.Host), Path: base.Path}
	}
	if name == Ollama {
		s.dialect = ollamaAPI
	}
	return s
}

// NewBorrowingClient returns a client that goes the way of the loan. It signs each request
// with the loan that latest gives then, so that none outlives its connection.
func NewBorrowingClient(server Server, model string, contextTokens int, loan *Loan, latest func() (*Loan, error)) *Client {
	server.base, server.dialect = new(loan.root), loan.dialect
	if server.connection == openCode {
		server.dialect = dialectOfFamily(model)
	}
	if contextTokens <= 0 && model == loan.model {
		contextTokens = loan.contextTokens // with another size, Ollama would load the agent's model anew for each review
	}
	c := NewClient(server, model, "", contextTokens)
	c.latest = latest
	return c
}

// openCode serves each family of models in its maker's dialect, beneath one address.
const openCode = "opencode"

func dialectOfFamily(model string) dialect {
	for _, p := range providers.All {
		if p.Family != "" && strings.HasPrefix(model, p.Family) {
			return map[string]dialect{"anthropic": messagesAPI, "openai": responsesAPI, "google": googleAPI}[p.ID]
		}
	}
	return chatAPI
}

// ConnectionTitle is the name of a connection as it is shown.
func ConnectionTitle(name string) string {
	known, _ := providers.Find(name)
	return cmp.Or(known.Title, name)
}

// ErrExpired is the failure when Zed's hosted service wants a new token, which only Zed can get.
var ErrExpired = &Failure{Waiting, "it uses Zed's sign-in, which Zed renews with your next message to a hosted model"}
