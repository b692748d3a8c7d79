package settingswatch

import (
	"bytes"
	"encoding/json"
	"path/filepath"

	"chaperone/settingswatch/policy"
	"chaperone/settingswatch/zed"
)

const lastGoodVersion = 1

// lastGood is the stored form of the last good versions, by file. It holds what
// was read from the files and not their text, which may contain keys.
type lastGood struct {
	Version  int                            `json:"version"`
	Policies map[string]policy.Policy       `json:"policies"`
	Zed      map[string][]zed.LayerSettings `json:"zed"`
}

func (l *loader) lastGoodPath() string { return filepath.Join(l.locations.DataDir, "last-good.json") }

// recall starts from the stored versions. A store that cannot be read counts as none.
func (l *loader) recall() {
	var stored lastGood
	file, err := readFile(l.lastGoodPath())
	if err != nil || json.Unmarshal(file.text, &stored) != nil || stored.Version != lastGoodVersion {
		return
	}
	l.saved = file.text
	l.policy.recall(stored.Policies)
	l.global.recall(stored.Zed)
	l.settings.recall(stored.Zed)
}

// remember stores the last good versions, if they have changed.
func (l *loader) remember() error {
	stored := lastGood{Version: lastGoodVersion, Policies: map[string]policy.Policy{}, Zed: map[string][]zed.LayerSettings{}}
	l.policy.remember(stored.Policies)
	l.global.remember(stored.Zed)
	l.settings.remember(stored.Zed)
	text, err := json.Marshal(stored)
	if err != nil || bytes.Equal(text, l.saved) {
		return err
	}
	if err := WritePrivate(l.lastGoodPath(), text); err != nil {
		// An older version may be looser than the one that should have replaced it.
		_ = removeFile(l.lastGoodPath(), contentOf(l.saved))
		l.saved = nil
		return err
	}
	l.saved = text
	return nil
}

func (s *source[T]) recall(stored map[string]T) {
	if value, ok := stored[s.path]; ok {
		s.value, s.good = value, true
	}
}

func (s *source[T]) remember(stored map[string]T) {
	if s.good {
		stored[s.path] = s.value
	}
}
