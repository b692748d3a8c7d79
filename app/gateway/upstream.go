package gateway

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"chaperone/settingswatch/proxy"
)

// transport uses the proxy through which Zed's own requests would go.
func (g *Gateway) transport() http.RoundTripper {
	return proxy.Transport(g.options.Settings().Zed.Proxy)
}

// hopHeaders belong to one connection, and are not passed on.
var hopHeaders = []string{
	"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
	"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Content-Length",
}

func endToEnd(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range hopHeaders {
		header.Del(name)
	}
	return header
}

// forward sends a request to the provider. No refusal names more of the URL than
// its host, as Google's key is in the query.
func (g *Gateway) forward(r *http.Request, target *url.URL, body []string) (*http.Response, *refusal) {
	out, err := http.NewRequestWithContext(r.Context(), r.Method, target.String(), nil)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "cannot forward this request to %s.", target.Host)
	}
	setBody(out, body)
	out.Header = endToEnd(r.Header)
	out.Header.Set("Accept-Encoding", "identity")
	if user := target.User; user != nil && out.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		out.SetBasicAuth(user.Username(), password)
	}
	// Unlike a Client, a transport follows no redirect and keeps the URL out of its errors.
	reply, err := g.transport().RoundTrip(out)
	if err != nil {
		return nil, refuse(http.StatusBadGateway, "cannot reach %s: %v", target.Host, err)
	}
	// Zed would follow a redirect itself, and leave the gateway.
	if location, err := reply.Location(); err == nil && reply.StatusCode/100 == 3 {
		reply.Body.Close()
		return nil, refuse(http.StatusBadGateway, "follows no redirect, and %s sent one to %s://%s. Disconnect the provider, mend its api_url in Zed's settings, and connect it again.",
			target.Host, location.Scheme, cmp.Or(location.Host, target.Host))
	}
	return reply, nil
}

func setBody(r *http.Request, pieces []string) {
	for _, piece := range pieces {
		r.ContentLength += int64(len(piece))
	}
	if r.ContentLength == 0 {
		return
	}
	// With GetBody the transport can start again if an idle connection turns out closed.
	r.GetBody = func() (io.ReadCloser, error) {
		readers := make([]io.Reader, len(pieces))
		for i, piece := range pieces {
			readers[i] = strings.NewReader(piece)
		}
		return io.NopCloser(io.MultiReader(readers...)), nil
	}
	r.Body, _ = r.GetBody()
}

// pass forwards a request whose reply Zed runs no tool from.
func (g *Gateway) pass(w http.ResponseWriter, r *http.Request, target *url.URL, body ...string) *refusal {
	reply, refused := g.forward(r, target, body)
	if refused == nil {
		defer reply.Body.Close()
		copyReply(w, reply)
	}
	return refused
}

func copyHead(w http.ResponseWriter, reply *http.Response) {
	maps.Copy(w.Header(), endToEnd(reply.Header))
	w.WriteHeader(reply.StatusCode)
}

func copyReply(w http.ResponseWriter, reply *http.Response) {
	copyHead(w, reply)
	if _, err := io.Copy(struct{ io.Writer }{w}, flushing(reply.Body, w)); err != nil {
		abort(w)
	}
}

// flushing returns a reader that sends what was written to w before each read,
// so that nothing lies in a buffer while the provider is silent.
func flushing(from io.Reader, w http.ResponseWriter) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		flush(w)
		return from.Read(p)
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// flush leaves a failure to the request's context, which ends with the connection.
func flush(w http.ResponseWriter) { _ = http.NewResponseController(w).Flush() }

// abort breaks the connection, so that Zed does not take half a reply for a whole one.
func abort(w http.ResponseWriter) {
	flush(w)
	panic(http.ErrAbortHandler)
}
