package instance_test

import (
	"os"
	"path/filepath"
	"testing"

	"chaperone/app/desktop/instance"
	"chaperone/app/testing/testkit"
)

func claim(t *testing.T, dir string, show bool) *instance.First {
	t.Helper()
	first, err := instance.Claim(dir, show)
	if err != nil {
		t.Fatal(err)
	}
	return first
}

func TestASecondStartShowsTheFirst(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "window")
	first := claim(t, dir, true)
	shown := make(chan bool, 10)
	stop, err := first.Answer(func() { shown <- true })
	if err != nil {
		t.Fatal(err)
	}

	if claim(t, dir, false) != nil || len(shown) > 0 {
		t.Error("a hidden second start ran, or showed the window")
	}
	for range 2 {
		if claim(t, dir, true) != nil {
			t.Fatal("a second window runs")
		}
		<-shown
	}

	stop()
	first.Release()
	claim(t, dir, true).Release()
}

func TestAHiddenStartTakesOverFromAWindowThatIsEnding(t *testing.T) {
	dir := t.TempDir()
	ending := claim(t, dir, true)
	next := make(chan *instance.First, 1)
	go func() {
		first, _ := instance.Claim(dir, false)
		next <- first
	}()
	testkit.Eventually(t, "the second start to meet the lock", func() bool {
		_, err := os.Stat(filepath.Join(dir, "ping"))
		return err == nil || len(next) > 0
	})
	ending.Release()
	first := <-next
	if first == nil {
		t.Fatal("it gave up, so nothing runs")
	}
	first.Release()
}

func TestAKnockFromBeforeACrashIsForgotten(t *testing.T) {
	dir := t.TempDir()
	knock := filepath.Join(dir, "knock")
	if err := os.WriteFile(knock, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	defer claim(t, dir, false).Release()
	if _, err := os.Stat(knock); err == nil {
		t.Error("the knock is still there, and would show a window that starts hidden")
	}
}
