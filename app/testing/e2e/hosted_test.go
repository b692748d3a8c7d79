//go:build real && linux

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"chaperone/app/testing/scripted"
)

// TestRealHosted signs Zed in to a scripted service through the gateway, and plays a thread
// in each of its dialects. It then connects a provider whose key is in the keyring.
func TestRealHosted(t *testing.T) {
	s := newSession(t)
	s.addScript()
	service := scripted.NewHosted(s.model)
	serviceURL := s.Listen(service)
	s.Write(s.ZedFile("settings.json"), ZedSettings(s.modelURL, scripted.Chat, Object{"server_url": serviceURL}))
	// The browser only notes the address that it is given.
	bin, opened := filepath.Join(s.root, "bin"), filepath.Join(s.root, "opened")
	s.Write(filepath.Join(bin, "xdg-open"), "#!/bin/sh\nprintf %s \"$1\" >"+opened+"\n")
	s.Run("chmod", "+x", filepath.Join(bin, "xdg-open"))
	s.Write(filepath.Join(s.Home, ".profile"), "PATH="+bin+":$PATH\n") // Zed takes over the login shell's
	s.Env = append(s.Env, "PATH="+bin+":/usr/local/bin:/usr/bin:/bin", "ANTHROPIC_API_KEY=")
	keys := s.startKeyring()
	const storedKey = "sk-test-from-the-keyring"
	keys.store(s.modelURL, storedKey)
	s.guard(Headless, "zed.dev")
	set := func(s *session, file, path string, value any) {
		text, err := sjson.Set(s.Read(s.ZedFile(file)), path, value)
		s.must(err)
		s.Write(s.ZedFile(file), text)
	}
	setting := func(path string) string { return gjson.Get(s.Read(s.ZedFile("settings.json")), path).Str }
	gateway := setting("server_url")
	secret := strings.Split(gateway, "/")[3]

	s.run(t, "sign-in", func(s *session) {
		set(s, "keymap.json", "0.bindings.f10", "client::SignIn")
		s.Wait("the sign-in page", func() bool {
			s.Focus()
			s.Press("F10")
			return Within(15*time.Second, func() bool { return s.Read(opened) != "" })
		})
		wantIn(s.t, s.Read(opened), gateway+"/native_app_signin?")
		browser := http.Client{CheckRedirect: func(r *http.Request, _ []*http.Request) error { r.Header.Del("Referer"); return nil }}
		request, err := http.NewRequest(http.MethodGet, s.Read(opened), nil)
		s.must(err)
		request.Header = http.Header{"Sec-Fetch-Site": {"none"}, "Sec-Fetch-Dest": {"document"}}
		page, err := browser.Do(request)
		s.must(err)
		page.Body.Close()
		if page.Request.URL.String() != serviceURL+"/native_app_signin_succeeded" {
			s.t.Fatalf("the browser ended at %s: %s", page.Request.URL, page.Status)
		}
		for _, path := range []string{"/client/users/me", "/client/users/connect", "/models"} {
			s.Wait(path, func() bool {
				return slices.ContainsFunc(service.Visits(), func(v scripted.Visit) bool { return v.URL.Path == path })
			})
		}
	})

	for _, dialect := range []scripted.Dialect{scripted.Anthropic, scripted.Responses, scripted.Chat, scripted.Google} {
		name := scripted.HostedProviders[dialect]
		s.run(t, name, func(s *session) {
			set(s, "settings.json", "agent.default_model", Object{"provider": "zed.dev", "model": name})
			results := s.play(exchange{
				message: "look into " + name, dialect: dialect,
				replies: []scripted.Reply{
					{Text: "I will look.", Calls: []scripted.Call{terminal("shop", "touch allowed-"+name), scripted.Use("read_file", Object{"path": "shop/.env"})}},
					calls(terminal("shop", "git push origin main")),
					calls(terminal("shop", "./unclear approved-"+name)),
				},
				meanwhile: map[int]func(){2: func() { s.Click("Allow") }},
			})
			s.Screenshot("thread")
			wantIn(s.t, strings.Join(results, "\n"), ".env is a secret", pushReason)
			s.wantFile("allowed-"+name, true)
			s.wantFile("approved-"+name, true)
			s.waitUntilQuiet()
		})
	}
	for _, request := range s.model.Requests() {
		body := string(request.Body)
		// Zed makes the ID of a Gemini call from the tool's name, and titles that thread with another model. An ID is left as it is.
		if strings.Contains(body, `by_Chaperone"`) || strings.Contains(body, "**Chaperone") || len(request.Tools) > 0 && gjson.Get(body, "thread_id").Str == "" {
			t.Errorf("the %s model was sent %s", request.Dialect, body[max(0, len(body)-2000):])
		}
	}
	for _, visit := range service.Visits() {
		if strings.Contains(fmt.Sprint(visit.URL, visit.Header), secret) {
			t.Errorf("the service was told the gateway's secret, at %s", visit.URL.Path)
		}
	}

	s.run(t, "key", func(s *session) {
		// Zed has filed its sign-in itself, which shows that the stored key has the right form.
		if keys.count(gateway)+keys.count(serviceURL) != 1 {
			s.t.Error("Zed files its credentials in another form")
		}
		wantIn(s.t, s.Chaperone("connect", "anthropic", "--yes"), "copies your Anthropic key")
		copied := setting("language_models.anthropic.api_url")
		set(s, "settings.json", "agent.default_model", Object{"provider": "anthropic", "model": scripted.ModelName})
		wantIn(s.t, s.command("show the secret", "cat .env", nil), ".env is a secret")
		if !slices.ContainsFunc(s.model.Requests(), func(r scripted.Request) bool { return r.Header.Get("X-Api-Key") == storedKey }) {
			s.t.Error("Zed did not send the stored key")
		}
		s.Chaperone("disconnect", "--yes")
		if keys.count(copied) != 0 || keys.count(s.modelURL) != 1 || setting("server_url") != serviceURL || setting("credentials_url") != "" {
			s.t.Errorf("disconnecting left a copy of the key, or %s", s.Read(s.ZedFile("settings.json")))
		}
	})
	grep := s.Command("grep", "-rlaF", "-e", storedKey, "-e", scripted.AccountToken, "-e", scripted.Key, s.Home)
	if found, _ := grep.Output(); len(found) > 0 {
		t.Errorf("a key or a token is stored in %s", found)
	}
}

// TestRealProxy checks that connecting is refused exactly where the running Zed sends its proxy a request for loopback.
func TestRealProxy(t *testing.T) {
	r := New(t)
	r.Desktop()
	for _, except := range []string{"localhost,*", "example.com, 127.0.0.1"} {
		t.Run(except, func(t *testing.T) {
			r := r.In(t)
			var proxied, direct atomic.Bool
			note := func(got *atomic.Bool) string {
				return r.Listen(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
					if request.URL.Path == "/api/tags" {
						got.Store(true)
					}
					w.WriteHeader(http.StatusBadGateway)
				}))
			}
			r.Write(r.ZedFile("settings.json"), ZedSettings(note(&direct), scripted.Ollama, Object{"proxy": note(&proxied)}))
			connect := r.Command(Program(t, Headless), "connect", "ollama", "--dry-run")
			r.Env = append(slices.Clone(r.Env), "NO_PROXY="+except)
			zed := r.StartZed(r.Project, nil)
			zed.PressUntil(KeyNewThread, "Zed to list the models", func() bool { return proxied.Load() || direct.Load() })
			said, err := connect.CombinedOutput()
			if refused := err != nil && strings.Contains(string(said), "NO_PROXY"); refused != proxied.Load() || refused == strings.Contains(except, "127") {
				t.Errorf("the proxy got the request: %v; connecting said: %s", proxied.Load(), said)
			}
		})
	}
}

// keyring is the default collection of a running gnome-keyring.
type keyring struct {
	*Rig
	bus        *dbus.Conn
	collection dbus.BusObject
}

const (
	secretAPI    = "org.freedesktop.Secret."
	zedItemLabel = "zed-github-account"
)

func (r *Rig) startKeyring() keyring {
	r.Desktop()
	daemon := r.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin = strings.NewReader("password")
	r.Start(daemon)
	bus, err := dbus.Connect(strings.TrimSpace(r.Run("printenv", "DBUS_SESSION_BUS_ADDRESS")))
	r.must(err)
	r.t.Cleanup(func() { bus.Close() })
	k := keyring{r, bus, bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets/aliases/default")}
	r.Wait("the keyring", func() bool {
		locked, err := k.collection.GetProperty(secretAPI + "Collection.Locked")
		return err == nil && locked.Value() == false
	})
	return k
}

// store files a key as Zed does.
func (k keyring) store(url, key string) {
	var secret struct {
		Session           dbus.ObjectPath
		Parameters, Value []byte
		ContentType       string
	}
	secret.Value, secret.ContentType = []byte(key), "text/plain"
	service := k.bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets")
	k.must(service.Call(secretAPI+"Service.OpenSession", 0, "plain", dbus.MakeVariant("")).Store(new(dbus.Variant), &secret.Session))
	k.must(k.collection.Call(secretAPI+"Collection.CreateItem", 0, map[string]dbus.Variant{
		secretAPI + "Item.Label":      dbus.MakeVariant(zedItemLabel),
		secretAPI + "Item.Attributes": dbus.MakeVariant(map[string]string{"url": url, "username": "Bearer"}),
	}, secret, true).Err)
}

// count counts Zed's items for an address.
func (k keyring) count(url string) (n int) {
	var items []dbus.ObjectPath
	k.must(k.collection.Call(secretAPI+"Collection.SearchItems", 0, map[string]string{"url": url}).Store(&items))
	for _, item := range items {
		if label, _ := k.bus.Object("org.freedesktop.secrets", item).GetProperty(secretAPI + "Item.Label"); label.Value() == zedItemLabel {
			n++
		}
	}
	return n
}
