package reviewing

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestADaysTokensOutlastARestart(t *testing.T) {
	dir := t.TempDir()
	afterRestart := func(tokens int) error { return New(dir).allowance.take(tokens, 100) }
	if err := errors.Join(afterRestart(60), afterRestart(40)); err != nil {
		t.Fatal(err)
	}
	if err := afterRestart(1); !errors.Is(err, errAllowanceSpent) {
		t.Errorf("past the limit: %v", err)
	}
	yesterday := fmt.Sprintf(`{"version":1,"since":%q,"used":100}`, time.Now().Add(-25*time.Hour).Format(time.RFC3339))
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "allowance.json"), []byte(yesterday), 0o600), afterRestart(100)); err != nil {
		t.Errorf("on the next day: %v", err)
	}
}
