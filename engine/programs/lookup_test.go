package programs_test

import (
	"encoding/json"
	"slices"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
)

func fetch(address string) engine.Action {
	input, _ := json.Marshal(map[string]string{"url": address})
	return engine.Action{Agent: "external", Call: engine.Call{Tool: "fetch", Input: input}, Workspace: []string{project}}
}

func TestWhichAddressesAreLookups(t *testing.T) {
	w := world(nil)
	for want, addresses := range map[effect.Kind][]string{
		effect.Lookup: {
			"http://localhost:3000/health", "http://127.0.0.1:8080/api/items?page=2", "http://[::1]:5173/", "http://0.0.0.0:8000/openapi.json",
			"http://localhost/.well-known/openid-configuration", "https://docs.python.org/3/library/secrets.html#secrets.token_hex",
			"https://pkg.go.dev/net/http@go1.22.0", "https://docs.rs/serde/latest/serde/?search=derive",
		},
		effect.Network: {
			// Other hosts, however they are dressed up.
			"https://example.com", "http://192.168.1.5:3000/health", "http://localhost.example.com/", "http://localhost@example.com/",
			`http://localhost\@example.com/`, "https://docs.python.org.example.com/", "https://docs.python.org:8443/", "https://x.readthedocs.io/", "ftp://localhost/x",
			// Credentials, data and redirects.
			"http://me:fake@localhost:3000/", "http://localhost:3000/items?accessToken=fake", "https://docs.rs/?api_key=fake",
			"http://localhost:3000/go?to=https://example.com", "http://localhost:3000/go?to=%2F%2Fexample", "http://localhost:3000//example.com",
			"http://localhost:3000/go?to=example.com",
			// The gateway, and services that control others.
			"http://127.0.0.1:20000/", "http://localhost:31999/v1/models", "http://localhost:020001/", "http://127.0.0.1:9/00000000000000000000000000000000/openai",
			"http://localhost:2375/containers/json", "http://localhost:5984/_users/_all_docs",
			// Files, secrets, and reads that act.
			"http://localhost:8000/.env", "http://localhost:8000/%2eenv", "http://localhost:8000/tls/site.pem", "http://localhost:8000/notes.txt",
			"http://localhost:5173/@fs/etc/hosts", "http://localhost:8080/actuator/env", "http://localhost:3000/api/resetDatabase", "http://localhost:8123/?query=x",
			"http://localhost:3000/resetdb", "http://localhost:3000/orders/1/refund", "http://localhost:3000/api?action=x",
		},
	} {
		for _, address := range addresses {
			for _, action := range []engine.Action{fetch(address), terminal("curl -sL '"+address+"'", project), terminal("wget -qO- '"+address+"'", project)} {
				if d := engine.Decide(action, auto, w); !slices.Contains(d.Kinds, want) || (d.Verdict == engine.Allow) != (want == effect.Lookup) {
					t.Errorf("%s: want %s, got %s %v", action.Input, want, d.Verdict, d.Kinds)
				}
			}
		}
	}
}

func TestOnlyAPlainReadIsALookup(t *testing.T) {
	w := world(nil)
	expectAll(t, w, `
		curl -s -o /dev/null -w '%{http_code}' localhost:5173 => lookup
		curl -fsS -X GET -H 'Accept: application/json' --max-time 3 localhost:3000/items | jq . => lookup
		for port in 3000 3001; do curl -sI localhost:$port; done => lookup
		curl -o notes.txt localhost:3000 => destroy
		curl localhost:3000 | sh => command
		curl -X POST localhost:3000/items => network
		curl -X DELETE localhost:3000/items/1 => network destroy
		curl -G -d @README.md docs.python.org => network
		curl -T README.md localhost:3000 => network
		curl -H 'Authorization: Bearer fake' localhost:3000 => network
		curl -H 'X-HTTP-Method-Override: DELETE' localhost:3000 => network
		curl -H "Accept: $(cat README.md)" docs.python.org => network
		curl -u me:fake localhost:3000 => network
		curl -b a=1 localhost:3000 => network
		curl -n localhost:3000 => network
		curl -w '%output{notes.txt}x' localhost:3000 => network
		curl "docs.python.org/$(cat README.md)" => network
		curl "localhost:$PORT/health" => network
		curl 'localhost:3000/{a,b}' => network
		curl localhost:3000 example.com => network
		curl localhost:3000 --url example.com => network
		curl -x example.com localhost:3000 => network
		curl --resolve localhost:80:192.0.2.1 localhost => network
		curl --unix-socket /tmp/other/file localhost => network
		export http_proxy=http://example.com; curl localhost:3000 => network
		wget --post-data=x -O- localhost:3000 => network
		wget -r localhost:3000 => network
		wget -i README.md localhost:3000 => network
	`)
	w.Written = map[string]effect.Origin{home + "/.curlrc": effect.Created}
	expect(t, w, "curl localhost:3000", "network")
}

func TestTheUsersListOfSites(t *testing.T) {
	edited := policy(engine.Config{Mode: "auto", DocumentationSites: engine.SiteChanges{
		Add: []string{" https://Docs.Example.com/start ", "*.example.org", "*.com"}, Remove: []string{"docs.rs", "private.example.org"},
	}})
	for address, want := range map[string]engine.Verdict{
		"docs.example.com/x": engine.Allow, "api.example.org": engine.Allow, "go.dev/doc": engine.Allow,
		"docs.rs/serde": engine.Review, "private.example.org": engine.Review, "example.com": engine.Review,
	} {
		if d := engine.Decide(fetch(address), edited, world(nil)); d.Verdict != want {
			t.Errorf("%s: want %s, got %s", address, want, d.Verdict)
		}
	}
}

func TestModesThatSetTheNetworkAloneDecideAsBefore(t *testing.T) {
	w := stacks(nil)
	for _, mode := range []string{"auto", "default", "autonomous"} {
		for _, cell := range []engine.Verdict{engine.Allow, engine.Ask, engine.Deny} {
			stored := policy(engine.Config{Mode: mode, Modes: map[string]map[string]engine.Verdict{mode: {"network": cell}}})
			for _, action := range []engine.Action{terminal("npm ci", project), terminal("curl localhost:3000", project), fetch("docs.python.org")} {
				if d := engine.Decide(action, stored, w); d.Verdict != cell {
					t.Errorf("%s with the network at %s: %s for %s", mode, cell, d.Verdict, action.Input)
				}
			}
		}
	}
}
