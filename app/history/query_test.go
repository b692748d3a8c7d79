package history

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"chaperone/engine"
)

// addAll stores many records in one commit, and sets their IDs.
func addAll(t testing.TB, s *Store, records []Record) {
	t.Helper()
	check(t, s.submit(write{apply: func(ctx context.Context, db *database) error {
		for i := range records {
			s.newest++
			values := must(records[i].values())
			records[i].ID, values[0] = s.newest, s.newest
			must(db.insert.ExecContext(ctx, values...))
		}
		return nil
	}}))
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// The index must never hide a match, so every query is compared with a plain
// look at every record: some indexed, some not, some changed and some deleted.
func TestQueriesAgreeWithAPlainSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := []string{"git", "PUSH", "-rf", "rm", `"a b"`, "it's", "100%", "a_b", "ÉCOLE", "日本語のパス", "NOT", "x*", "(y)", `c:\dir`, "^z$", "`id`", "a:b{c}", "src/UserController.ts", "\x1b[0m", "\xff\xfe"}
	s := newStore(t)
	const total = 3072
	records := make([]Record, total)
	for i := range records {
		r := command(fmt.Sprintf("%s %s\n%x", pick(random, vocabulary...), pick(random, vocabulary...), random.Uint32()), pick(random, Outcomes...))
		// The clock sometimes jumps.
		r.Time = noon.Add(time.Duration(i+pick(random, 0, 0, 0, 0, 0, -500, 500)) * time.Minute)
		r.Request, r.Thread = pick(random, "", "Publish my branch"), fmt.Sprint("t", i/100)
		r.Action.Agent, r.Action.Tool = pick(random, "zed", "codex"), pick(random, "terminal", "mcp:db:query")
		r.Action.Workspace = pick(random, []string{"/a"}, []string{"/a b", "/c"})
		r.Decision.Mode, r.Decision.Step = pick(random, "auto", "plan"), pick(random, engine.StepTable, engine.StepReviewer)
		records[i] = r
	}
	addAll(t, s, records[:len(records)-100])
	check(t, s.catchUp(t.Context()))
	cutoff := noon.Add(5 * time.Hour)
	expected := must(s.CountBefore(t.Context(), cutoff))
	pruned := must(s.Prune(t.Context(), cutoff))
	addAll(t, s, records[len(records)-100:])
	records = slices.DeleteFunc(records, func(r Record) bool { return r.Time.Before(cutoff) && r.Outcome != Waiting })
	if want := total - len(records); pruned != want || expected != want {
		t.Errorf("expected to prune %d and pruned %d, want %d", expected, pruned, want)
	}
	for range 50 {
		r := &records[random.IntN(len(records))]
		r.Outcome = pick(random, Outcomes...)
		check(t, s.Finish(r.ID, r.Outcome, ""))
	}
	slices.Reverse(records)

	for range 120 {
		like := pick(random, records...)
		var f Filter
		for range 1 + random.IntN(3) {
			letters := []rune(like.Subject)
			from := random.IntN(len(letters))
			pick(random,
				func() {
					f.Search += " " + strings.ToUpper(string(letters[from:min(len(letters), from+1+random.IntN(8))]))
				},
				func() { f.Search += " " + pick(random, vocabulary...) },
				func() { f.Search += " branch" },
				func() { f.Outcomes = []Outcome{like.Outcome, Denied} },
				func() { f.Agent, f.Tool = like.Action.Agent, like.Action.Tool },
				func() { f.Mode, f.Step = like.Decision.Mode, string(like.Decision.Step) },
				func() { f.Thread = like.Thread },
				func() { f.Project = pick(random, like.Action.Workspace...) },
				func() { f.Since = like.Time },
				func() { f.Until = like.Time },
			)()
		}
		var matches []int64
		for _, r := range records {
			if passes(r, f) {
				matches = append(matches, r.ID)
			}
		}
		f.Limit = 1 + random.IntN(20)
		for _, skip := range []int{0, len(matches) / 2, max(0, len(matches)-f.Limit)} {
			if f.Before = 0; skip > 0 {
				f.Before = matches[skip-1]
			}
			page := must(s.Query(t.Context(), f))
			var got []int64
			for _, r := range page.Records {
				got = append(got, r.ID)
			}
			end := min(len(matches), skip+f.Limit)
			if !slices.Equal(got, matches[skip:end]) || (page.Next != 0) != (end < len(matches)) {
				t.Fatalf("%+v\n got %v, next %d\nwant %v", f, got, page.Next, matches[skip:end])
			}
		}
	}

	kathmandu := time.FixedZone("", (5*60+45)*60)
	now := noon.Add(50 * time.Hour).In(kathmandu)
	for _, span := range slices.Concat(must(s.Over(t.Context(), Days(now, 4))), must(s.Over(t.Context(), Hours(now, 24)))) {
		want := Counts{}
		for _, r := range records {
			if passes(r, Filter{Since: span.Start, Until: span.End}) {
				want[r.Outcome]++
			}
		}
		if span.Start.Minute() != 0 || !cmp.Equal(span.Counts, want) {
			t.Errorf("from %s: got %v, want %v", span.Start, span.Counts, want)
		}
	}
	o := must(s.Overview(t.Context()))
	if o.Agents[0] != records[0].Action.Agent || o.Projects[0] != records[0].Action.Workspace[0] {
		t.Errorf("the latest are not first: %+v", o)
	}
	for _, list := range [][]string{o.Agents, o.Tools, o.Modes, o.Projects} {
		slices.Sort(list)
	}
	if o.Total != len(records) || fmt.Sprint(o.Agents, o.Tools, o.Modes, o.Projects) != "[codex zed] [mcp:db:query terminal] [auto plan] [/a /a b /c]" {
		t.Errorf("overview = %+v", o)
	}
	if got := ids(t, s, Filter{}); len(got) != len(records) {
		t.Errorf("paging gave %d of %d", len(got), len(records))
	}
}

func passes(r Record, f Filter) bool {
	for _, word := range words(strings.ToLower(f.Search)) {
		if !strings.Contains(strings.ToLower(strings.Join([]string{r.Subject, r.Action.Tool, r.Request, r.Decision.Reason}, "\n")), word) {
			return false
		}
	}
	is := func(want, have string) bool { return want == "" || want == have }
	return is(f.Agent, r.Action.Agent) && is(f.Tool, r.Action.Tool) && is(f.Mode, r.Decision.Mode) &&
		is(f.Step, string(r.Decision.Step)) && is(f.Thread, r.Thread) &&
		(f.Project == "" || slices.Contains(r.Action.Workspace, f.Project)) &&
		(f.Outcomes == nil || slices.Contains(f.Outcomes, r.Outcome)) &&
		!r.Time.Before(f.Since) && (f.Until.IsZero() || r.Time.Before(f.Until))
}

func TestRepeats(t *testing.T) {
	s := newStore(t)
	addAll(t, s, []Record{
		command("git push", Approved), command("ls", Allowed), command("git push", Refused),
		command("git push", Approved), command("npm i", Approved), command("ls", Allowed),
	})
	show := func(repeats []Repeat) (shown []string) {
		for _, r := range repeats {
			shown = append(shown, fmt.Sprint(r.Record.ID, " ", r.Record.Subject, " ", r.Count, r.Outcomes))
		}
		return shown
	}
	if diff := cmp.Diff([]string{"6 ls 2 map[allowed:2]", "5 npm i 1 map[approved:1]"}, show(must(s.Recent(t.Context(), 2)))); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"4 git push 3 map[approved:2 refused:1]", "5 npm i 1 map[approved:1]"}, show(must(s.Answered(t.Context(), 9)))); diff != "" {
		t.Error(diff)
	}
}

func TestPruneForgetsOnlySilentThreads(t *testing.T) {
	s := newStore(t)
	cutoff := time.Now().Add(time.Hour)
	old, recent := command("ls", Allowed), command("ls", Allowed)
	old.Thread, old.Time = "silent", cutoff.Add(-time.Hour)
	recent.Thread, recent.Time = "working", cutoff.Add(time.Hour)
	addAll(t, s, []Record{old, recent})
	for _, id := range []string{"silent", "working"} {
		check(t, s.SaveThread(id, Thread{Words: []string{"never push"}}))
	}
	check(t, s.SaveLink("link", Link{Thread: "silent"}))
	must(s.Prune(t.Context(), cutoff))
	if link := must(s.Link("link")); link.Thread != "" {
		t.Error("an old link is kept")
	}
	if silent, working := must(s.Thread("silent")), must(s.Thread("working")); len(silent.Words) != 0 || len(working.Words) != 1 {
		t.Errorf("silent = %v, working = %v", silent, working)
	}
}

func TestDeletedTextLeavesTheDiskAndIDsGoOn(t *testing.T) {
	for name, remove := range map[string]func(*Store) (int, error){
		"clear": func(s *Store) (int, error) { return s.Clear(t.Context()) },
		"prune": func(s *Store) (int, error) { return s.Prune(t.Context(), noon.AddDate(0, 0, 1)) },
	} {
		s := newStore(t)
		waiting := must(s.Add(command("git push", Waiting)))
		addAll(t, s, slices.Repeat([]Record{command("cat private-diary", Allowed)}, 600))
		check(t, s.catchUp(t.Context()))
		if deleted := must(remove(s)); deleted != 600 {
			t.Errorf("%s deleted %d", name, deleted)
		}
		for _, suffix := range fileSuffixes {
			if bytes.Contains(must(os.ReadFile(s.path+suffix)), []byte("private-diary")) {
				t.Errorf("after %s the text is still in history.db%s", name, suffix)
			}
		}
		check(t, s.Finish(waiting, Approved, ""))
		check(t, s.Close())
		s = openAt(t, s.path)
		if id, counts := must(s.Add(command("ls", Allowed))), must(s.Today(t.Context(), noon)); id != 602 || !cmp.Equal(counts, Counts{Approved: 1, Allowed: 1}) {
			t.Errorf("after %s: ID %d, counts %v", name, id, counts)
		}
	}
}

func TestExport(t *testing.T) {
	s := newStore(t)
	subjects := map[string]string{
		"=1+1": "'=1+1", " \t@SUM(A1)": "' \t@SUM(A1)", "-rf": "'-rf", "＋1": "'＋1",
		"echo \"a,b\"\nx=1 <é>": "echo \"a,b\"\nx=1 <é>",
	}
	for subject := range subjects {
		must(s.Add(command(subject, Allowed)))
	}
	must(s.Add(command("left out", Denied)))
	filter := Filter{Outcomes: []Outcome{Allowed}}
	var table, lines bytes.Buffer
	if a, b := must(s.Export(t.Context(), &table, CSV, filter)), must(s.Export(t.Context(), &lines, JSONLines, filter)); a != len(subjects) || b != a {
		t.Fatalf("exported %d and %d", a, b)
	}
	rows := must(csv.NewReader(&table).ReadAll())
	column := slices.Index(rows[0], "subject")
	for i, line := range slices.Collect(bytes.Lines(lines.Bytes())) {
		var r Record
		check(t, json.Unmarshal(line, &r))
		if want, known := subjects[r.Subject]; !known || rows[i+1][column] != want {
			t.Errorf("%q became the cell %q", r.Subject, rows[i+1][column])
		}
	}
}
