// Package gateway is the way in for Zed's own agent. It stands between Zed and
// a model provider, streams text through, and holds each tool call until the
// gate has answered. It holds no policy.
package gateway

import (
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
	"chaperone/settingswatch"
)

// MaxRequest is the size of the largest request, in bytes.
const MaxRequest = 100 << 20

// Options are the gateway's surroundings. All are needed.
type Options struct {
	Gate Gate
	// History keeps what must outlive a restart: the links by which a thread is known.
	History *history.Store
	// Secret is the first segment of every path.
	Secret string
	// Upstream returns the base URL of the provider that a path's second segment names.
	Upstream func(name string) (url string, ok bool)
	// Seen is told of each request for a model's reply.
	Seen     func(name string)
	Settings func() *settingswatch.Snapshot
}

// Gateway serves http://127.0.0.1:PORT/SECRET/NAME/... It logs nothing, as keys pass through it.
type Gateway struct {
	options   Options
	transport http.RoundTripper
	projects  settingswatch.Projects
	links     *links
}

// New returns a gateway. Its server must set no write timeout: a reply stays open while a person is asked.
func New(options Options) *Gateway {
	g := &Gateway{options: options, links: newLinks(options.History)}
	g.transport = newTransport(options.Settings)
	return g
}

// refusal is a request's end before anything was forwarded or released.
type refusal struct {
	status  int
	message string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, "Chaperone " + fmt.Sprintf(format, args...)}
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if refused := g.serve(w, r); refused != nil {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.WriteHeader(refused.status)
		_, _ = io.WriteString(w, wire.ErrorBody(refused.message))
	}
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) *refusal {
	name, target, refused := g.admit(r)
	if refused != nil {
		return refused
	}
	body, refused := readBody(w, r)
	if refused != nil {
		return refused
	}
	endpoint, known := wire.Route(target.Path, target.RawQuery)
	if !known || r.Method != http.MethodPost {
		if wire.MayCall(target.Path, body) {
			return refuse(http.StatusBadRequest, "does not know this provider's API, so it could not check the tool calls in the reply. Choose another model, or disconnect %s in Chaperone.", name)
		}
		return g.pass(w, r, target, body)
	}
	request, err := endpoint.ReadRequest(body)
	if err != nil {
		return refuse(http.StatusBadRequest, "cannot read the request: %v.", err)
	}
	if slices.Contains(request.Tools, standInTool) {
		return refuse(http.StatusBadRequest, "needs the tool name %s for itself. Turn that tool off in Zed's agent profile.", standInTool)
	}
	g.options.Seen(name)
	restore(request)
	restored := request.Body()
	if isInlineAssist(request) {
		return g.pass(w, r, target, restored...)
	}
	t := g.newTurn(r, request)
	defer t.end()
	reply, refused := g.forward(r, target, restored)
	if refused != nil {
		return refused
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode >= http.StatusBadRequest:
		copyReply(w, reply)
	case reply.Header.Get("Content-Encoding") != "" && reply.Header.Get("Content-Encoding") != "identity":
		return refuse(http.StatusBadGateway, "cannot check a compressed reply, and %s sent one although it was asked not to.", target.Host)
	case request.Stream:
		t.relayStream(w, endpoint, reply)
	default:
		return t.relayWhole(w, endpoint, reply)
	}
	return nil
}

// admit lets in only a local program that knows the secret, and finds where its request goes.
func (g *Gateway) admit(r *http.Request) (name string, target *url.URL, refused *refusal) {
	// A page cannot leave out these headers, nor make a name of its own pass for loopback.
	if r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "" || !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		return "", nil, refuse(http.StatusForbidden, "does not answer web pages.")
	}
	secret, rest, _ := strings.Cut(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/")
	if secret == "" || subtle.ConstantTimeCompare([]byte(secret), []byte(g.options.Secret)) != 1 {
		return "", nil, refuse(http.StatusNotFound, "does not know this address. Run `chaperone doctor` to see how to mend Zed's settings.")
	}
	escaped, rest, _ := strings.Cut(rest, "/")
	name, _ = url.PathUnescape(escaped) // EscapedPath is always well formed
	base, ok := g.options.Upstream(name)
	if !ok {
		return "", nil, refuse(http.StatusNotFound, "has no connection named %q. Run `chaperone doctor` to see how to mend Zed's settings.", name)
	}
	target, err := url.Parse(base)
	if err != nil || target.Host == "" {
		return "", nil, refuse(http.StatusBadGateway, "cannot use the address of %s. Disconnect it, mend its api_url in Zed's settings, and connect it again.", name)
	}
	if slices.Contains(strings.Split(r.URL.Path, "/"), "..") {
		return "", nil, refuse(http.StatusBadRequest, "forwards only to paths beneath the provider's address.")
	}
	if r.Header.Get("Upgrade") != "" {
		return "", nil, refuse(http.StatusNotImplemented, "cannot check tool calls on a WebSocket.")
	}
	target.RawPath = strings.TrimSuffix(target.EscapedPath(), "/") + "/" + rest
	target.Path, _ = url.PathUnescape(target.RawPath)
	target.RawQuery = strings.Trim(target.RawQuery+"&"+r.URL.RawQuery, "&")
	return name, target, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func readBody(w http.ResponseWriter, r *http.Request) (string, *refusal) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "takes requests of up to %d MB. Start a new thread, or attach fewer images.", MaxRequest>>20)
	if r.ContentLength > MaxRequest {
		return "", tooLarge
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return "", refuse(http.StatusUnsupportedMediaType, "cannot read a compressed request.")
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
