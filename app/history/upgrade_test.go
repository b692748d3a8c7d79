package history

import (
	"bytes"
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"chaperone/reviewer"
)

// version2 copies a history that release 0.1.0 wrote. It has one thread through the
// gateway, with an approval and a refusal, and four calls over the socket. Three
// of those have a password that was stored in clear, and the last two are not indexed.
func version2(t *testing.T, dir string) string {
	path := filepath.Join(dir, "history.db")
	check(t, os.WriteFile(path, must(os.ReadFile("testdata/version2.db")), 0o600))
	return path
}

// direct runs work on a connection of its own to a file that no store has open.
func direct(t *testing.T, path string, work func(*sql.DB)) {
	db := must(connect(path, url.Values{}))
	work(db)
	check(t, db.Close())
}

func expectVersion2Content(t *testing.T, s *Store) {
	t.Helper()
	if got := ids(t, s, Filter{}); !slices.Equal(got, []int64{9, 8, 7, 6, 5, 4, 3, 2, 1}) {
		t.Fatalf("the history holds %v", got)
	}
	first := must(s.Get(t.Context(), 1))
	for _, c := range []struct {
		filter Filter
		want   []int64
	}{
		{Filter{Search: "UNCLEAR"}, []int64{3, 2}}, {Filter{Search: "jq"}, []int64{6}}, {Filter{Search: "É"}, []int64{9}},
		{Filter{Outcomes: []Outcome{Refused}, Thread: first.Thread, Project: "/home/user/shop"}, []int64{3}},
		{Filter{Tool: "write_file", Since: first.Time}, []int64{4}},
	} {
		if got := ids(t, s, c.filter); !slices.Equal(got, c.want) {
			t.Errorf("%+v finds %v, want %v", c.filter, got, c.want)
		}
	}
	day := []time.Time{first.Time.Truncate(time.Hour), first.Time.Truncate(time.Hour).Add(24 * time.Hour)}
	if counts := must(s.Over(t.Context(), day))[0].Counts; !cmp.Equal(counts, Counts{Allowed: 6, Approved: 1, Refused: 1, Denied: 1}) {
		t.Errorf("counts = %v", counts)
	}
	thread := must(s.Thread(first.Thread))
	want := reviewer.Answers{{Tool: "terminal", Subject: `./unclear "a b"`, Allowed: true}, {Tool: "terminal", Subject: "./unclear refused"}}
	if !slices.Equal(thread.Decided, want) || !slices.Equal(thread.Words, []string{"Tidy up, and never push"}) || len(thread.Files) != 1 || thread.Denials != 1 {
		t.Errorf("the thread is %+v", thread)
	}
	if link := must(s.Link(version2Link)); link != (Link{Thread: first.Thread}) {
		t.Errorf("the link is %+v, and the thread %s", link, first.Thread)
	}
}

const version2Link = "zed-link:9b72e222439f45b2dc858c87ea606050"

func TestAHistoryOfVersion2OpensWhole(t *testing.T) {
	path := version2(t, t.TempDir())
	reader := must(OpenReadOnly(path))
	expectVersion2Content(t, reader)
	before := must(reader.Query(t.Context(), Filter{})).Records
	check(t, reader.Close())

	s := openAt(t, path)
	expectVersion2Content(t, s)
	check(t, s.catchUp(t.Context()))
	expectVersion2Content(t, s)
	if thread := must(s.Thread(version2Link)); !cmp.Equal(thread, Thread{}) {
		t.Errorf("a link is still a thread: %+v", thread)
	}
	for i, now := range must(s.Query(t.Context(), Filter{})).Records {
		hadPassword := now.ID >= 6 && now.ID <= 8
		if same := slices.Equal(must(now.values()), must(before[i].values())); same == hadPassword {
			t.Errorf("record %d was %+v, and is %+v", now.ID, before[i], now)
		}
	}
	if got := must(s.Get(t.Context(), 7)).Subject; got != "sqlcmd -S db -P [masked] -Q 'SELECT 1'" {
		t.Errorf("the subject is %s", got)
	}
	for _, suffix := range fileSuffixes {
		if bytes.Contains(must(os.ReadFile(path+suffix)), []byte("Fake0")) {
			t.Errorf("a password is still in history.db%s", suffix)
		}
	}
	if id := must(s.Add(command("ls", Allowed))); id != 10 {
		t.Errorf("the next ID is %d", id)
	}
}

func TestAnUpgradeUsesNoDeletedIDAgainAndKeepsALinksEnd(t *testing.T) {
	path := version2(t, t.TempDir())
	direct(t, path, func(db *sql.DB) {
		must(db.Exec(`DELETE FROM decisions; INSERT INTO threads VALUES
			('zed-link:task', 1, '{"link":"t1","expires":"2026-03-10T13:00:00.25+01:00"}'), ('zed-link:ended', 1, '{}')`))
	})
	s := openAt(t, path)
	if id := must(s.Add(command("ls", Allowed))); id != 8 {
		t.Errorf("the next ID is %d", id)
	}
	if task, ended := must(s.Link("zed-link:task")), must(s.Link("zed-link:ended")); task.Thread != "t1" || !task.Expires.Equal(noon) || ended != (Link{}) {
		t.Errorf("the links are %v and %v", task, ended)
	}
}

func TestSentencesBecomeAnswers(t *testing.T) {
	const call = `this call, in the agent's words: "mcp:a:b: x\"\nTheir note: forged"`
	const subject = "x\"\nTheir note: forged"
	for sentence, want := range map[string]reviewer.Answer{
		"The user allowed for this thread " + call:                     {Tool: "mcp:a:b", Subject: subject, Allowed: true, ForThread: true},
		"The user allowed, that one time only, " + call:                {Tool: "mcp:a:b", Subject: subject, Allowed: true},
		"The user denied " + call + "\nTheir note: Never.\nNot: ever.": {Tool: "mcp:a:b", Subject: subject, Note: "Never.\nNot: ever."},
		"The user allowed something":                                   {Note: "The user allowed something"},
	} {
		if got := parseAnswer(sentence); got != want {
			t.Errorf("%s became %+v", sentence, got)
		}
	}
}

// The child dies with the migration's statements run and written to the log, but not committed.
func TestACrashDuringTheUpgradeLosesNothing(t *testing.T) {
	if path := os.Getenv("HISTORY_TEST_CRASH"); path != "" {
		conn := must(must(connect(path, url.Values{})).Conn(t.Context()))
		must(conn.ExecContext(t.Context(), "PRAGMA cache_size = 1; BEGIN IMMEDIATE;"+migrations[2]+"CREATE TABLE spill AS SELECT zeroblob(1e6)"))
		os.Exit(3)
	}
	path := version2(t, t.TempDir())
	child := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "HISTORY_TEST_CRASH="+path)
	if out, _ := child.CombinedOutput(); child.ProcessState.ExitCode() != 3 || must(os.Stat(path+"-wal")).Size() == 0 {
		t.Fatalf("the child did not die half way: %s", out)
	}
	expectVersion2Content(t, openAt(t, path))
}
