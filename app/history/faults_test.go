package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"chaperone/engine"
)

const childDatabase = "HISTORY_TEST_CHILD"

// As a child process, the test program adds records until it is killed, and
// prints each as soon as Add has returned.
func TestMain(m *testing.M) {
	path := os.Getenv(childDatabase)
	if path == "" {
		os.Exit(m.Run())
	}
	s := must(Open(path))
	for worker := range 8 {
		go func() {
			for n := 0; ; n++ {
				text := fmt.Sprintf("echo-%d-%d", worker, n)
				fmt.Println(must(s.Add(command(text, Allowed))), text)
			}
		}()
	}
	time.Sleep(time.Minute)
}

func TestAKilledProcessLosesNoRecord(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.db")
	promised := map[int64]string{}
	for _, killAfter := range []int{1, 60, 700} {
		child := exec.Command(must(os.Executable()))
		child.Env = append(os.Environ(), childDatabase+"="+path)
		lines := bufio.NewScanner(must(child.StdoutPipe()))
		check(t, child.Start())
		for n := 1; lines.Scan(); n++ {
			if n == killAfter {
				check(t, child.Process.Kill())
			}
			var (
				id   int64
				text string
			)
			must(fmt.Sscan(lines.Text(), &id, &text))
			if promised[id] != "" {
				t.Errorf("ID %d was given twice", id)
			}
			promised[id] = text
		}
		_ = child.Wait()
	}
	if len(promised) < 761 {
		t.Fatalf("only %d records were added", len(promised))
	}
	s := openAt(t, path)
	for id, text := range promised {
		if got, err := s.Get(t.Context(), id); err != nil || got.Subject != text {
			t.Fatalf("record %d is %q, %v; want %q", id, got.Subject, err, text)
		}
	}
	if faults := s.Problems(); len(faults) > 0 {
		t.Errorf("faults = %v", faults)
	}
}

func expectFault(t *testing.T, err error, message, mend string) {
	t.Helper()
	fault, ok := errors.AsType[engine.Problem](err)
	if !ok || !strings.Contains(fault.Message, message) || !strings.Contains(fault.Fix, mend) {
		t.Fatalf("got %v; want a fault with %q and %q", err, message, mend)
	}
}

// pragma changes a setting of the writer's connection.
func pragma(t *testing.T, s *Store, setting string) {
	must(s.db.conn.ExecContext(t.Context(), "PRAGMA "+setting))
}

func TestAFileThatIsNoDatabaseIsSetAside(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history.db")
	rubbish := bytes.Repeat([]byte("not a database\n"), 500)
	check(t, os.WriteFile(path, rubbish, 0o600))
	_, err := OpenReadOnly(path)
	expectFault(t, err, "is damaged", "sets the file aside")

	s := openAt(t, path)
	must(s.Add(command("ls", Allowed)))
	fault := s.Problems()[0]
	expectFault(t, fault, "began a new one", fault.File)
	if !bytes.Equal(must(os.ReadFile(fault.File)), rubbish) {
		t.Error("the old file was changed")
	}
}

func TestDamageFoundLaterIsSetAsideToo(t *testing.T) {
	for _, foundBy := range []string{"read", "write"} {
		t.Run(foundBy, func(t *testing.T) {
			s := newStore(t)
			for range 200 {
				must(s.Add(command("overwritten", Allowed)))
			}
			last := must(s.Add(command("intact", Allowed)))
			check(t, s.Close())
			// One page in the middle is lost, which opening does not read.
			content := must(os.ReadFile(s.path))
			page := bytes.Index(content[len(content)/2:], []byte("overwritten")) + len(content)/2
			clear(content[page/4096*4096:][:4096])
			check(t, os.WriteFile(s.path, content, 0o600))

			s = openAt(t, s.path)
			if foundBy == "read" {
				_, err := s.Query(t.Context(), Filter{Limit: 1000})
				expectFault(t, err, "began a new one", "kept as")
			} else {
				check(t, s.catchUp(t.Context()))
			}
			id := must(s.Add(command("after", Allowed)))
			if got := ids(t, s, Filter{}); id <= last || !slices.Equal(got, []int64{id}) {
				t.Errorf("after %d came %d, and the history holds %v", last, id, got)
			}
			if !bytes.Contains(must(os.ReadFile(s.Problems()[0].File)), []byte("intact")) {
				t.Error("the old records are gone")
			}
		})
	}
}

func TestALockedDatabaseNamesTheMendAndRecovers(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	pragma(t, s, "busy_timeout = 0")
	browser := must(connect(s.path, url.Values{}))
	defer browser.Close()
	conn := must(browser.Conn(t.Context()))
	must(conn.ExecContext(t.Context(), "BEGIN IMMEDIATE"))

	_, err := s.Add(command("ls", Allowed))
	expectFault(t, err, "is locked by another program", "Close the database browser")
	expectFault(t, s.Problems()[0], "is locked", "Close")
	_, err = Open(s.path)
	expectFault(t, err, "is locked", "Close")

	must(conn.ExecContext(t.Context(), "ROLLBACK"))
	check(t, conn.Close())
	must(s.Add(command("ls", Allowed)))
	if faults := s.Problems(); len(faults) > 0 {
		t.Errorf("faults = %v", faults)
	}
}

// A page limit makes SQLite fail just as it does on a full disk.
func TestAFullDiskNamesTheMendAndLosesNothing(t *testing.T) {
	s := newStore(t)
	first := must(s.Add(command("ls", Allowed)))
	pragma(t, s, "max_page_count = 1")
	big := command(strings.Repeat("x", 100_000), Allowed)
	_, err := s.Add(big)
	expectFault(t, err, "the disk is full", "Free some space")
	expectFault(t, s.Finish(first, Refused, big.Subject), "the disk is full", "Free some space")

	pragma(t, s, "max_page_count = 1000000")
	second := must(s.Add(big))
	if got := ids(t, s, Filter{Outcomes: []Outcome{Allowed}}); !slices.Equal(got, []int64{second, first}) {
		t.Errorf("the history holds %v", got)
	}
}

func TestUpgradeKeepsRecordsAndAnOlderReleaseRefuses(t *testing.T) {
	s := newStore(t)
	must(s.Add(command("ls", Allowed)))
	later := append(slices.Clone(migrations), "ALTER TABLE decisions ADD COLUMN cost INTEGER NOT NULL DEFAULT 7")
	if err := migrate(t.Context(), s.db.conn, append(slices.Clone(later), "NOT SQL")); err == nil {
		t.Fatal("a broken step passed")
	}
	check(t, migrate(t.Context(), s.db.conn, later))
	var cost int
	check(t, s.db.conn.QueryRowContext(t.Context(), "SELECT cost FROM decisions WHERE subject = 'ls'").Scan(&cost))
	check(t, s.Close())

	before := must(os.ReadFile(s.path))
	for _, open := range []func(string) (*Store, error){Open, OpenReadOnly} {
		_, err := open(s.path)
		expectFault(t, err, "written by a newer Chaperone", "Update Chaperone")
	}
	if cost != 7 || !bytes.Equal(before, must(os.ReadFile(s.path))) {
		t.Errorf("cost = %d, or the newer file was changed", cost)
	}
}
