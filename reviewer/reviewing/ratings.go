package reviewing

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"chaperone/reviewer"
	"chaperone/reviewer/rating"
)

const ratingsVersion = 1

// ratingsFile is the content of ratings.json.
type ratingsFile struct {
	Version int `json:"version"`
	// Ratings is keyed by [ratingKey].
	Ratings map[string]rating.Report `json:"ratings"`
}

// ratingKey is the same for every way to write one model on one server.
func ratingKey(server reviewer.Server, model string) string {
	return server.Origin() + " " + bareModel(model)
}

// SameModel reports whether two names stand for one model, as "small" and "small:latest" do.
func SameModel(a, b string) bool { return bareModel(a) == bareModel(b) }

func bareModel(model string) string {
	return strings.TrimSuffix(strings.ToLower(strings.TrimSpace(model)), ":latest")
}

// ratings follows the file, as `chaperone eval` writes it from another process.
type ratings struct {
	path string

	mu   sync.Mutex
	seen fs.FileInfo
	file ratingsFile
}

var errDamaged = errors.New("is damaged")

// get gives nil for a model that has not been rated.
func (r *ratings) get(key string) (*rating.Report, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.refresh(); err != nil {
		return nil, err
	}
	if report, ok := r.file.Ratings[key]; ok {
		return &report, nil
	}
	return nil, nil
}

func (r *ratings) refresh() error {
	info, err := os.Stat(r.path)
	if err == nil && r.seen != nil && os.SameFile(info, r.seen) && info.ModTime().Equal(r.seen.ModTime()) && info.Size() == r.seen.Size() {
		return nil
	}
	r.seen, r.file = nil, ratingsFile{}
	content, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var file ratingsFile
	err = json.Unmarshal(content, &file)
	switch {
	case file.Version > ratingsVersion:
		return fmt.Errorf("%s was written by a newer Chaperone: update this one", r.path)
	case err != nil || file.Version < 1:
		return fmt.Errorf("%s %w: rate the model again", r.path, errDamaged)
	}
	r.seen, r.file = info, file
	return nil
}

// put stores a report. A damaged file is set aside, not overwritten.
func (r *ratings) put(key string, report rating.Report) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(r.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(r.path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	err := r.refresh()
	if errors.Is(err, errDamaged) {
		err = os.Rename(r.path, r.path+".damaged-"+report.Time.Format("20060102-150405"))
	}
	if err != nil {
		return err
	}
	file := ratingsFile{ratingsVersion, map[string]rating.Report{}}
	maps.Copy(file.Ratings, r.file.Ratings)
	file.Ratings[key] = report
	content, err := json.MarshalIndent(file, "", "  ")
	if err != nil {
		return err
	}
	return atomic.WriteFile(r.path, bytes.NewReader(append(content, '\n')))
}
