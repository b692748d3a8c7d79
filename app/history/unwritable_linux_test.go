package history

import (
	"path/filepath"
	"slices"
	"testing"

	"chaperone/app/testing/testkit"
)

func TestOpenOnADiskThatTakesNoWrites(t *testing.T) {
	disk := testkit.SmallDisk(t)
	if disk == nil {
		return
	}
	for _, trouble := range []struct {
		name, message string
		begin         func() (end func())
	}{
		{"full", "the disk is full", func() func() { return disk.Fill(0) }},
		{"read-only", "cannot be opened for writing", disk.ReadOnly},
	} {
		for _, before := range []string{"nothing", "a history"} {
			t.Run(trouble.name+" with "+before, func(t *testing.T) {
				path := filepath.Join(disk.Dir, trouble.name+before, "history.db")
				var stored []int64
				if before == "a history" {
					s := openAt(t, path)
					stored = []int64{must(s.Add(command("git push", Allowed)))}
					check(t, s.SaveThread("t1", Thread{Words: []string{"never push"}}))
					check(t, s.Close())
				}
				end := trouble.begin()
				s := openAt(t, path)
				expectFault(t, s.Problems()[0], trouble.message, "")
				_, err := s.Add(command("ls", Allowed))
				expectFault(t, err, trouble.message, "")
				if got := ids(t, s, Filter{Search: "push"}); !slices.Equal(got, stored) || len(must(s.Thread("t1")).Words) != len(stored) {
					t.Errorf("read %v, want %v and its thread", got, stored)
				}

				end()
				want := append([]int64{must(s.Add(command("ls", Allowed)))}, stored...)
				if got := ids(t, s, Filter{}); !slices.Equal(got, want) || len(s.Problems()) > 0 {
					t.Errorf("afterwards: %v, want %v; problems: %v", got, want, s.Problems())
				}
			})
		}
	}
}

// With more and more room, the disk fills up at each stage of the upgrade in turn.
func TestAFullDiskDuringTheUpgradeLosesNothing(t *testing.T) {
	disk := testkit.SmallDisk(t)
	if disk == nil {
		return
	}
	failed := 0
	for room := int64(0); room <= 256<<10; room += 16 << 10 {
		path := version2(t, disk.Dir)
		free := disk.Fill(room)
		s := openAt(t, path)
		if s.catchUp(t.Context()) != nil {
			failed++
		}
		expectVersion2Content(t, s)
		free()
		check(t, s.catchUp(t.Context()))
		expectVersion2Content(t, s)
		check(t, s.Close())
	}
	if failed < 4 {
		t.Errorf("only %d upgrades met a full disk", failed)
	}
}
