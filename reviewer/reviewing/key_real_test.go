//go:build real && linux

package reviewing

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/testing/e2e"
	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/keys"
)

// startKeyring gives this process a session bus of its own, with an unlocked keyring.
func startKeyring(t *testing.T, rig *e2e.Rig) {
	socket, config := filepath.Join(rig.Home, "bus"), filepath.Join(rig.Home, "bus.conf")
	rig.Write(config, `<busconfig><type>session</type><listen>unix:path=`+socket+`</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	rig.Env = append(rig.Env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+socket)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+socket)
	rig.Start(rig.Command("dbus-daemon", "--config-file="+config))
	rig.Wait("the bus", func() bool { return e2e.Exists(socket) })
	daemon := rig.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin = strings.NewReader("password")
	rig.Start(daemon)
	rig.Wait("the keyring", func() bool { return keys.Set(t.Context(), "https://llm.example", "key-0002") == nil })
}

// testTypedKey makes the calls of the Reviewer screen. Ollama checks no key itself, so a proxy stands before it.
func testTypedKey(t *testing.T, ollama, llamaCpp engine.ReviewerSettings) {
	rig, key := e2e.New(t), os.Getenv(llamaCpp.KeyEnv)
	startKeyring(t, rig)
	behind := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: ollama.URL})
	ollama.URL = rig.Listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		behind.ServeHTTP(w, r)
	}))
	llamaCpp.KeyEnv = ""
	for _, settings := range []engine.ReviewerSettings{ollama, llamaCpp} {
		d := New(t.TempDir())
		for _, typed := range []string{"", "wrong", key} {
			if err := d.SetKey(t.Context(), settings, typed); err != nil {
				t.Fatal(err)
			}
			want := reviewer.BadKey
			if typed == key {
				want = ""
			}
			_, found, listErr := d.Models(t.Context(), settings)
			_, err := d.Check(t.Context(), settings)
			if reviewer.CauseOf(listErr) != want || reviewer.CauseOf(err) != want || found == nil || found.Found != (typed != "") || d.NeedsKey() != (typed != key) {
				t.Errorf("%s with %q: the list gave %+v, %v, and a review %v", settings.Provider, typed, found, listErr, err)
			}
		}
	}
}
