//go:build real && linux

package webkit

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
	"chaperone/engine"
)

func TestRealTray(t *testing.T) {
	r := newRig(t)
	r.Write(r.PolicyFile(), e2e.Object{"mode": "default"})
	p := startPanel(t, r)
	w := open(t, r)
	p.awaitIcon()
	comesUp := func() { r.Wait("the window to come up", func() bool { return onScreen(r, w.pid) != "" }) }

	// A panel reads these once, and remembers by the ID where the user put the icon.
	var (
		id       string
		onlyMenu bool
		pictures []struct {
			Width, Height int32
			Pixels        []byte
		}
	)
	p.property("Id", &id)
	p.property("ItemIsMenu", &onlyMenu)
	p.property("IconPixmap", &pictures)
	if id != "Chaperone" || onlyMenu || len(pictures) != 1 || pictures[0].Width == 0 {
		t.Errorf("the icon has the ID %q and %d pictures, and is only a menu: %t", id, len(pictures), onlyMenu)
	}
	if p.entry("Nothing is waiting").enabled() {
		t.Error("an empty list of asks can be chosen")
	}

	w.press("Settings", shown("h1", "Settings"))
	closeWindow(r, w.pid)
	check(t, p.icon.Call(itemInterface+".Activate", 0, int32(0), int32(0)).Err)
	comesUp()
	closeWindow(r, w.pid)
	p.click(p.entry("Open Chaperone"))
	comesUp()

	closeWindow(r, w.pid)
	verdict := ask(t, r, "./migrate --reset")
	p.click(p.entry("1 waiting for you"))
	comesUp()
	w.until("the ask", shown("article", "./migrate --reset"))

	p.click(p.entry("Away"))
	if got := verdict(); got != engine.Deny {
		t.Errorf("the ask that waited as Away came on: %s", got)
	}
	w.see("Away since")
	r.Wait("the tick", func() bool { return p.entry("Away").ticked() })
	p.entry("Nothing is waiting")
	w.activate("Away")
	r.Wait("the tick to follow the window", func() bool { return !p.entry("Away").ticked() })

	// A panel that crashes, or comes late at login, gets the icon too.
	check(t, p.conn.Close())
	p = startPanel(t, r)
	p.awaitIcon()

	ask(t, r, "./release")
	p.entry("1 waiting for you")
	closeWindow(r, w.pid)
	p.click(p.entry("Quit"))
	comesUp()
	w.until("the question", shown("dialog", "1 request is still waiting for you"))
}

func TestRealStartAtLogin(t *testing.T) {
	r := newRig(t)
	model := scripted.NewModel(func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "Good morning."} })
	r.Write(r.ZedFile("settings.json"), e2e.ZedSettings(r.Listen(model), scripted.Ollama, nil))
	r.Write(r.PolicyFile(), e2e.Object{"mode": "default"})
	w := open(t, r)
	w.press("Settings", shown("h1", "Settings"))
	w.activate("Start at login")
	w.see("Chaperone now starts when you log in.")
	r.Chaperone("connect", "ollama", "--yes")
	gateway := gjson.Get(r.Read(r.ZedFile("settings.json")), "language_models.ollama.api_url").Str
	// A logout ends the program with a signal.
	r.Run("kill", w.pid)
	r.Wait("the program to end", func() bool { return !running(w.pid) })
	w.stop()

	// dex is what sessions without a manager of their own run at login. It is shown none of the host's entries.
	p := startPanel(t, r)
	login := r.Command("dex", "--autostart", "--environment", "GNOME")
	login.Dir, login.Env = r.Home, append([]string{"XDG_CONFIG_DIRS=" + filepath.Join(r.Home, "none")}, r.Env...)
	r.Start(login)
	pid := p.awaitIcon()

	const chat = `{"model": "scripted", "messages": [{"role": "user", "content": "Hello"}], "stream": false}`
	response, err := http.Post(gateway+"/api/chat", "application/json", strings.NewReader(chat))
	check(t, err)
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); !strings.Contains(string(reply), "Good morning.") {
		t.Errorf("the gateway answered %s: %s", response.Status, reply)
	}
	verdict := ask(t, r, "./release")
	r.Click("Allow")
	if got := verdict(); got != engine.Allow {
		t.Errorf("after Allow on the notification: %s", got)
	}
	if onScreen(r, pid) != "" {
		t.Error("the login shows the window")
	}

	// Quit goes through the page, which may still be loading.
	r.Chaperone("disconnect", "--yes")
	quit := p.entry("Quit")
	repeat(r, "the program to end", time.Second, func() { p.click(quit) }, func() bool { return !running(pid) })
}
