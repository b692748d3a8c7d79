package connect

import (
	"strings"
	"testing"
)

const ownProvider = `{
  "language_models": {"openai_compatible": {
    "work": {"api_url": "https://llm.example.com/v1", "available_models": [{"name": "m", "max_tokens": 9000}]}
  }}
}`

func TestTheRealAddressComesBackWhereverTheProviderWent(t *testing.T) {
	for _, edit := range []struct{ to, disconnect string }{{`"office"`, ""}, {`"office"`, "office"}, {`"office"`, "work"}, {`// "work"`, ""}} {
		r := newRig(t, ownProvider)
		r.connect("work")
		r.replace(r.ZedSettings, `"work"`, edit.to)
		if notes := strings.Join(r.disconnect(edit.disconnect).Preview().Notes, " "); strings.Contains(notes, "does not know") {
			t.Errorf("%+v: %s", edit, notes)
		}
		r.want(r.ZedSettings, strings.Replace(ownProvider, `"work"`, edit.to, 1))
		if r.store.Routing() {
			t.Errorf("%+v: a connection is left", edit)
		}
	}
}

func TestARenamedProviderCanBeConnectedAgain(t *testing.T) {
	r := newRig(t, ownProvider)
	r.connect("work")
	r.replace(r.ZedSettings, `"work"`, `"office"`)
	r.connect("office")
	if upstream, _ := r.store.Upstream(route("office")); upstream != "https://llm.example.com/v1" {
		t.Errorf("it leads to %q", upstream)
	}
	r.disconnect("")
	r.want(r.ZedSettings, strings.Replace(ownProvider, `"work"`, `"office"`, 1))
}
