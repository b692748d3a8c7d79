// Package proxy chooses a proxy as Zed does. Every request that Chaperone sends
// to another computer goes through its [Transport]. It imports no other part of Chaperone.
package proxy

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"
)

// Setting is the [Proxy.Source] of a proxy that Zed's settings name.
const Setting = "proxy"

// variables are in Zed's order. The first that is set serves every scheme.
var variables = []string{"ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"}

// Proxy is the one proxy in force. Without a URL there is none.
type Proxy struct {
	// URL may hold a password.
	URL string
	// Source is [Setting], or the name of an environment variable.
	Source string
	// Except is the value of NO_PROXY, or else of no_proxy.
	Except string
}

// Choose returns the proxy for Zed's "proxy" setting and an environment, such as [os.LookupEnv].
func Choose(setting string, lookup func(string) (string, bool)) Proxy {
	p := Proxy{URL: strings.TrimSpace(setting), Source: Setting}
	for _, name := range variables {
		if value, _ := lookup(name); p.URL == "" {
			p.URL, p.Source = strings.TrimSpace(value), name
		}
	}
	var set bool
	if p.Except, set = lookup("NO_PROXY"); !set {
		p.Except, _ = lookup("no_proxy")
	}
	return p
}

// GetsLoopback reports whether Zed would send a request for 127.0.0.1 to the proxy.
// Only that address, or a range with it, exempts it there: "localhost" and "*" stand for names.
func (p Proxy) GetsLoopback() bool {
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	return p.URL != "" && !slices.ContainsFunc(strings.Split(p.Except, ","), func(entry string) bool {
		entry = strings.TrimSpace(entry)
		network, _ := netip.ParsePrefix(entry) // one that is invalid contains nothing
		return entry == loopback.String() || network.Contains(loopback)
	})
}

// For returns the proxy for a request of Chaperone's own, or nil. Unlike Zed's, one for loopback never has one.
func (p Proxy) For(target *url.URL) (*url.URL, error) {
	config := httpproxy.Config{HTTPProxy: p.URL, HTTPSProxy: p.URL, NoProxy: p.Except}
	address, err := config.ProxyFunc()(target)
	if address != nil && strings.HasPrefix(address.Scheme, "socks4") {
		return nil, errors.New("the proxy speaks SOCKS4, and Chaperone needs an HTTP or SOCKS5 one")
	}
	return address, err
}

// Transport sends requests through the proxy that this value of Zed's "proxy" setting and
// Chaperone's environment choose. It has no time limit on a reply, as a local model may
// load for minutes, and it neither asks for compression nor undoes it.
type Transport string

// RoundTrip implements [http.RoundTripper].
func (setting Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	return connections().RoundTrip(r.WithContext(context.WithValue(r.Context(), settingKey{}, string(setting))))
}

type settingKey struct{}

// connections is shared, with room for parallel reviews.
var connections = sync.OnceValue(func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression, transport.MaxIdleConnsPerHost = true, 16
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		setting, _ := r.Context().Value(settingKey{}).(string)
		return Choose(setting, os.LookupEnv).For(r.URL)
	}
	return transport
})
