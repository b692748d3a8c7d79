package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"chaperone/app/testing/scripted"
	"chaperone/app/testing/testkit"
)

const hugeBytes = 200 << 20

// hugeFile makes one that no restore point covers, and that takes no room.
func (w *world) hugeFile(name string) {
	testkit.Save(w.t, filepath.Join(w.project, name), "")
	testkit.Must(w.t, os.Truncate(filepath.Join(w.project, name), hugeBytes))
}

func TestAScriptCannotChangeWhatThePointLacks(t *testing.T) {
	t.Parallel()
	w := newContainedWorld(t, "auto")
	const log = "connected with fk3x9Qw7Lm2Zp8Rt"
	w.write(filepath.Join(w.project, ".env"), "DB_PASSWORD=fk3x9Qw7Lm2Zp8Rt\n")
	w.write(filepath.Join(w.project, "log", "dev.log"), log)
	w.hugeFile("survey.csv")
	for i := range 70 {
		w.hugeFile(fmt.Sprint("data/raw/", i, ".bin"))
	}
	w.script(`for (qw(survey.csv log/dev.log data/raw/7.bin)) { print "read $_\n" if open(F, "<", $_); truncate($_, 0); unlink }
		rename("log", "moved"); open(F, ">", "log/made") and open(F, ">", "data/made");`)

	a := w.agent(scripted.Chat)
	w.willCall(terminal("./x"))
	call := must(a.Say(t.Context(), "go")).Calls[0]
	if terms := regexp.MustCompile(`tight-\w+`).FindAllString(strings.ReplaceAll(w.granted(), `\`, "")+commandIn(call), -1); len(terms) != 2 || terms[0] != terms[1] {
		t.Errorf("%q is granted for %q", w.granted(), commandIn(call))
	}
	wantIn(t, w.runAsZed(call), "read survey.csv", "read data/raw/7.bin")
	testkit.WantText(t, filepath.Join(w.project, "log", "dev.log"), log)
	testkit.WantText(t, filepath.Join(w.project, "data", "made"), "")
	for _, name := range []string{"survey.csv", "data/raw/7.bin"} {
		if size := must(os.Stat(filepath.Join(w.project, name))).Size(); size != hugeBytes {
			t.Errorf("%s has %d bytes left", name, size)
		}
	}
}
