package gateway

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"chaperone/app/gateway/wire"
)

// Zed derives the addresses of three services from its one server_url. While that is the
// gateway's, all their requests arrive here, and only those for a model's reply are read.

// service is one of the three.
type service int

const (
	cloudService service = iota // accounts, models and updates
	apiService                  // extensions and telemetry
	siteService                 // web pages, and the way to the collaboration server
)

// hostedServers gives the services' addresses for each server_url that Zed knows. Any other serves all three itself.
var hostedServers = map[string][3]string{
	"https://zed.dev":         {"https://cloud.zed.dev", "https://api.zed.dev", "https://zed.dev"},
	"https://staging.zed.dev": {"https://cloud.zed.dev", "https://api-staging.zed.dev", "https://staging.zed.dev"},
	"http://localhost:3000":   {"http://localhost:8787", "http://localhost:8080", "http://localhost:3000"},
}

// hostedPaths goes by a path's first segment. Zed runs no tool from these replies. Any other
// path goes to the cloud service, unless it could be answered with a tool call.
var hostedPaths = map[string]service{
	"client": cloudService, "models": cloudService, "releases": cloudService, "web_search": cloudService,
	"predict_edits": cloudService, "edit_prediction_experiments": cloudService,
	"extensions": apiService, "telemetry": apiService,
	"rpc": siteService, "api": siteService,
}

func hostedURL(server string, of service) string {
	if services, known := hostedServers[server]; known {
		return services[of]
	}
	return server
}

func firstSegment(path string) string {
	segment, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return segment
}

// serveHosted serves all that Zed asks of its makers' servers.
func (g *Gateway) serveHosted(w http.ResponseWriter, r *http.Request, to destination) *refusal {
	segment := firstSegment(to.path)
	of, harmless := hostedPaths[segment]
	if fromBrowser(r) {
		of = siteService
	}
	target, refused := to.beneath(hostedURL(to.base, of), r)
	switch {
	case refused != nil:
		return refused
	case fromBrowser(r):
		// The browser goes on to the real page, and tells it nothing of this address.
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		target.User = nil
		http.Redirect(w, r, target.String(), http.StatusFound)
		return nil
	case r.Header.Get("Upgrade") != "" && segment != "client":
		return errWebSocket
	}
	body, refused := readBody(w, r)
	if refused != nil {
		return refused
	}
	if to.path == wire.HostedPath && r.Method == http.MethodPost {
		endpoint, known := wire.RouteHosted(body)
		return g.serveModel(w, r, to, target, endpoint, known, body)
	}
	if !harmless && wire.MayCall(target.Path, body) {
		return unknownAPI(to.name)
	}
	return g.passHosted(w, r, target, g.hideValuesIn(target.Path, body), segment != "rpc")
}

// passHosted forwards a request as it is, and a WebSocket too. It follows redirects if asked
// to, as Zed would name the secret address to the next server, as its referrer.
func (g *Gateway) passHosted(w http.ResponseWriter, r *http.Request, target *url.URL, body string, follow bool) (refused *refusal) {
	client := &http.Client{Transport: g.transport()}
	if !follow {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	(&httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL, p.Out.Host, p.Out.RequestURI = target, "", ""
			p.Out.Body, p.Out.ContentLength, p.Out.TransferEncoding = nil, 0, nil
			setBody(p.Out, []string{body})
			p.Out.Header.Del("Referer")
		},
		Transport:     roundTripperFunc(client.Do),
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			if withURL, ok := errors.AsType[*url.Error](err); ok {
				err = withURL.Err
			}
			refused = refuse(http.StatusBadGateway, "cannot reach %s: %v", target.Host, err)
		},
	}).ServeHTTP(w, r)
	return refused
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// fromBrowser reports whether a web browser sent the request. A page cannot leave out the first two headers.
func fromBrowser(r *http.Request) bool {
	return r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "" || strings.HasPrefix(r.Header.Get("Accept"), "text/html")
}

// opensPage reports whether a browser is going to an address, as opposed to a page fetching it.
func opensPage(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Origin") == "" && slices.Contains([]string{"", "document"}, r.Header.Get("Sec-Fetch-Dest"))
}
