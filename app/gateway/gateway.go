// Package gateway is the way in for Zed's own agent. It stands between Zed and
// a model provider, streams text through, and holds each tool call until the
// gate has answered. It holds no policy.
package gateway

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"chaperone/app/gateway/wire"
	"chaperone/app/history"
	"chaperone/engine/providers"
	"chaperone/reviewer"
	"chaperone/settingswatch"
)

// MaxRequest is the size of the largest request, in bytes.
const MaxRequest = 100 << 20

// Options are the gateway's surroundings. All but Lend are needed.
type Options struct {
	Gate Gate
	// History keeps what must outlive a restart: the links by which a thread is known.
	History *history.Store
	// Secret is the first segment of every path.
	Secret string
	// Upstream returns the base URL of the provider that a path's second segment names.
	Upstream func(name string) (url string, ok bool)
	// Seen is told of each request for a model's reply.
	Seen func(name string)
	// Lend gets the credentials of each such request, and the base URL for which they are meant.
	Lend     func(name, upstream string, loan *reviewer.Loan)
	Settings func() *settingswatch.Snapshot
}

// Gateway serves http://127.0.0.1:PORT/SECRET/NAME/... It logs nothing, as keys pass through it.
type Gateway struct {
	options      Options
	projects     settingswatch.Projects
	links        *links
	explanations explanations
	sent         sentMessages
}

// New returns a gateway. Its server must set no write timeout: a reply stays open while a person is asked.
func New(options Options) *Gateway {
	return &Gateway{options: options, links: newLinks(options.History)}
}

// refusal is a request's end before anything was forwarded or released.
type refusal struct {
	status  int
	message string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, "Chaperone " + fmt.Sprintf(format, args...)}
}

var (
	errWebSocket = refuse(http.StatusNotImplemented, "cannot check tool calls on a WebSocket.")
	errWebPage   = refuse(http.StatusForbidden, "does not answer web pages.")
)

func unknownAPI(name string) *refusal {
	return refuse(http.StatusBadRequest, "does not know this provider's API, so it could not check the tool calls in the reply. Choose another model, or disconnect %s in Chaperone.", name)
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	to, refused := g.admit(r)
	serve, errorBody := g.serveProvider, wire.ErrorBody
	if to.name == providers.Hosted {
		serve, errorBody = g.serveHosted, wire.HostedErrorBody
	}
	if refused == nil {
		refused = serve(w, r, to)
	}
	if refused != nil {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(refused.status)
		_, _ = io.WriteString(w, errorBody(refused.message))
	}
}

func (g *Gateway) serveProvider(w http.ResponseWriter, r *http.Request, to destination) *refusal {
	target, refused := to.beneath(to.base, r)
	if refused != nil {
		return refused
	}
	if r.Header.Get("Upgrade") != "" {
		return errWebSocket
	}
	body, refused := readBody(w, r)
	if refused != nil {
		return refused
	}
	endpoint, known := wire.Route(target.Path, target.RawQuery)
	return g.serveModel(w, r, to, target, endpoint, known && r.Method == http.MethodPost, body)
}

// serveModel forwards a request, and holds the calls in its reply. known is false if no endpoint fits it.
func (g *Gateway) serveModel(w http.ResponseWriter, r *http.Request, to destination, target *url.URL, endpoint wire.Endpoint, known bool, body string) *refusal {
	if compressed(r.Header) {
		return refuse(http.StatusUnsupportedMediaType, "cannot read a compressed request.")
	}
	if !known {
		if wire.MayCall(target.Path, body) {
			return unknownAPI(to.name)
		}
		return g.pass(w, r, target, g.hideValuesIn(target.Path, body))
	}
	request, err := endpoint.ReadRequest(body)
	if err != nil {
		return refuse(http.StatusBadRequest, "cannot read the request: %v.", err)
	}
	if slices.Contains(request.Tools, standInTool) {
		return refuse(http.StatusBadRequest, "needs the tool name %s for itself. Turn that tool off in Zed's agent profile.", standInTool)
	}
	request.Thread = cmp.Or(request.Thread, r.Header.Get("X-Opencode-Session"))
	if g.options.Lend != nil {
		g.options.Lend(to.name, to.base, reviewer.NewLoan(target, endToEnd(r.Header), body))
	}
	g.options.Seen(to.name)
	g.unwrap(request)
	restore(request)
	hidden := g.hideValues(request)
	restored := request.Body()
	if isInlineAssist(request) {
		return g.pass(w, r, target, restored...)
	}
	t := g.newTurn(r, request)
	defer t.end()
	defer t.noteHidden(hidden)()
	if refused := t.halted(); refused != nil {
		return refused
	}
	reply, refused := g.forward(r, target, restored)
	if refused != nil {
		return refused
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode >= http.StatusBadRequest:
		copyReply(w, reply)
	case compressed(reply.Header):
		return refuse(http.StatusBadGateway, "cannot check a compressed reply, and %s sent one although it was asked not to.", target.Host)
	case request.Stream:
		t.relayStream(w, endpoint.Answering(reply.Header), reply)
	default:
		return t.relayWhole(w, endpoint, reply)
	}
	return nil
}

// destination is what a request's path names.
type destination struct {
	// name is the connection's, and base its real address.
	name, base string
	// path is the rest, still escaped.
	path string
}

// admit lets in only a local program that knows the secret, and finds where its request goes.
// A browser gets no further than to be sent on to one of Zed's own pages.
func (g *Gateway) admit(r *http.Request) (to destination, refused *refusal) {
	secret, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	escaped, rest, _ := strings.Cut(rest, "/")
	to.name, _ = url.PathUnescape(escaped) // EscapedPath is always well formed
	to.path = "/" + rest
	knowsSecret := secret != "" && subtle.ConstantTimeCompare([]byte(secret), []byte(g.options.Secret)) == 1
	switch {
	case !isLoopback((&url.URL{Host: r.Host}).Hostname()): // a page cannot make a name of its own pass for loopback
		return to, errWebPage
	case fromBrowser(r) && (!knowsSecret || to.name != providers.Hosted || !opensPage(r)):
		return to, errWebPage
	case !knowsSecret:
		return to, refuse(http.StatusNotFound, "does not know this address. Run `chaperone doctor` to see how to mend Zed's settings.")
	}
	var ok bool
	if to.base, ok = g.options.Upstream(to.name); !ok {
		return to, refuse(http.StatusNotFound, "has no connection named %q. Run `chaperone doctor` to see how to mend Zed's settings.", to.name)
	}
	if slices.Contains(strings.Split(r.URL.Path, "/"), "..") {
		return to, refuse(http.StatusBadRequest, "forwards only to paths beneath the provider's address.")
	}
	return to, nil
}

// beneath returns the request's path and query beneath an address.
func (to destination) beneath(base string, r *http.Request) (*url.URL, *refusal) {
	target, err := url.Parse(base)
	if err != nil || target.Host == "" {
		return nil, refuse(http.StatusBadGateway, "cannot use the address of %s. Disconnect it, mend its address in Zed's settings, and connect it again.", to.name)
	}
	target.RawPath = strings.TrimSuffix(target.EscapedPath(), "/") + to.path
	target.Path, _ = url.PathUnescape(target.RawPath)
	target.RawQuery = strings.Trim(target.RawQuery+"&"+r.URL.RawQuery, "&")
	return target, nil
}

func compressed(header http.Header) bool {
	encoding := header.Get("Content-Encoding")
	return encoding != "" && encoding != "identity"
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func readBody(w http.ResponseWriter, r *http.Request) (string, *refusal) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "takes requests of up to %d MB. Start a new thread, or attach fewer images.", MaxRequest>>20)
	if r.ContentLength > MaxRequest {
		return "", tooLarge
	}
	var body strings.Builder
	body.Grow(int(max(r.ContentLength, 0)))
	_, err := io.Copy(&body, http.MaxBytesReader(w, r.Body, MaxRequest))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return "", tooLarge
	} else if err != nil {
		return "", refuse(http.StatusBadRequest, "did not get the whole request.")
	}
	return body.String(), nil
}
