package proxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

type env map[string]string

func (e env) lookup(name string) (string, bool) { value, ok := e[name]; return value, ok }

func TestZedsOrder(t *testing.T) {
	all := env{"ALL_PROXY": "http://a:1", "all_proxy": "socks5h://b:1", "HTTPS_PROXY": "c:1", "https_proxy": "http://d:1", "HTTP_PROXY": "http://e:1", "http_proxy": "http://f:1"}
	target := &url.URL{Scheme: "https", Host: "llm.example"}
	if got, _ := Choose(" http://set:1 ", all.lookup).For(target); got.Host != "set:1" {
		t.Errorf("the setting gave way to %s", got)
	}
	for i, name := range []string{"ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"} {
		p := Choose("", all.lookup)
		if got, _ := p.For(target); p.Source != name || got.Hostname() != string(rune('a'+i)) {
			t.Errorf("got %s from %s, want %s", got, p.Source, name)
		}
		all[name] = ""
	}
	for _, p := range []Proxy{Choose("", all.lookup), Choose("http://set:1", env{"no_proxy": "x, .example"}.lookup)} {
		if got, err := p.For(target); got != nil || err != nil {
			t.Errorf("%+v gave %s, %v", p, got, err)
		}
	}
	if _, err := Choose("socks4://set:1", all.lookup).For(target); err == nil {
		t.Error("SOCKS4 was taken for another protocol")
	}
}

func TestOnlyTheAddressExemptsLoopbackInZed(t *testing.T) {
	for except, want := range map[string]bool{
		"": true, "localhost": true, "*": true, "127.0.0.1:80": true, "127.*": true, "::1": true, "10.0.0.0/8": true,
		"127.0.0.1": false, "localhost, 127.0.0.1": false, "127.0.0.0/8": false,
	} {
		if Choose("http://set:1", env{"NO_PROXY": except, "no_proxy": "127.0.0.1"}.lookup).GetsLoopback() != want {
			t.Errorf("with NO_PROXY=%q it is not %v", except, want)
		}
	}
	if Choose("", env{}.lookup).GetsLoopback() {
		t.Error("no proxy gets loopback")
	}
}

func TestTransportUsesTheProxyButNotForLoopback(t *testing.T) {
	t.Setenv("NO_PROXY", "")
	say := func(text string) *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, text+r.URL.Host) }))
		t.Cleanup(server.Close)
		return server
	}
	client := http.Client{Transport: Transport(say("proxy for ").URL)}
	for address, want := range map[string]string{"http://llm.invalid/": "proxy for llm.invalid", say("direct").URL: "direct"} {
		reply, err := client.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(reply.Body); string(got) != want {
			t.Errorf("%s answered %q", address, got)
		}
		reply.Body.Close()
	}
}
