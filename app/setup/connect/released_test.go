package connect

import (
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestTheFirstReleasesConnectionsOpenWhole(t *testing.T) {
	r := newRig(t, missing)
	archive, err := txtar.ParseFile("testdata/released.txtar")
	r.check(err)
	paths := strings.NewReplacer(`"SETTINGS"`, strconv.Quote(r.ZedSettings), `"GLOBAL"`, strconv.Quote(r.ZedGlobal))
	for i, path := range []string{r.ZedSettings, r.ZedGlobal, r.store.Path()} {
		r.write(path, paths.Replace(string(archive.Files[i+1].Data)))
	}
	r.store = r.open()
	if upstream, _ := r.store.Upstream("ollama"); upstream != "http://box.example:11434" || !r.wantState("anthropic", Waiting).NeedsKey {
		t.Errorf("Ollama is at %q", upstream)
	}
	r.wantState("ollama", Waiting)
	r.connect("zed.dev")
	if ended := r.disconnect("").Targets; len(ended) != 4 {
		t.Errorf("disconnected %+v", ended)
	}
	r.want(r.ZedSettings, string(archive.Files[0].Data))
	r.want(r.ZedGlobal, missing)
}
