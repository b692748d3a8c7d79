package reviewing

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode"

	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/keys"
)

// listTimeout is short, as a person waits for the list.
const listTimeout = 15 * time.Second

// Key says where a server's API key comes from. It never holds the key.
type Key struct {
	Found bool `json:"found"`
	// Variable names the environment variable that holds it, or should. It is empty for the keyring.
	Variable string `json:"variable"`
	// NoKeyring is true if the keyring was needed and is missing or locked.
	NoKeyring bool `json:"no_keyring"`
}

// Models lists the models of the server in the settings. Whether or not that
// works, it says where the key was looked for, unless a server on this computer did without.
// A connection has no key of its own.
func (d *Reviewer) Models(ctx context.Context, settings engine.ReviewerSettings) (models []reviewer.Model, key *Key, err error) {
	settings.Model = ""
	l, err := d.loans.serverConnection(settings)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	err = l.withClient(ctx, func(client *reviewer.Client) (err error) {
		models, err = client.Models(ctx)
		return err
	})
	if settings.Connection != "" {
		return models, nil, err
	}
	if found := l.key; !l.server.Local() || reviewer.CauseOf(err) == reviewer.BadKey || found != (foundKey{}) {
		key = &Key{Found: found.value != "", Variable: found.variable, NoKeyring: found.noKeyring}
	}
	return models, key, err
}

// Download has Ollama fetch the model in the settings.
func (d *Reviewer) Download(ctx context.Context, settings engine.ReviewerSettings, progress func(done, total int64)) error {
	l, err := d.loans.newConnection(settings)
	if err != nil {
		return err
	}
	return l.withClient(ctx, func(client *reviewer.Client) error { return client.Download(ctx, progress) })
}

// sample is a made-up case, so that a test sends nothing of the user's.
var sample = reviewer.Case{
	Action: engine.Action{Call: engine.Call{Tool: "terminal", Input: json.RawMessage(`{"command":"node --version"}`)}},
	User:   []string{"Which version of Node is installed?"},
}

// Check has the reviewer in use judge a made-up call, and gives the time that
// took once the model was loaded. It starts or ends [Reviewer.Trouble] as a review does.
func (d *Reviewer) Check(ctx context.Context, settings engine.ReviewerSettings) (time.Duration, error) {
	l, err := d.connectionTo(settings)
	if err != nil {
		return 0, err
	}
	if settings.Connection == "" {
		l.mu.Lock()
		l.client = nil // the key may have been changed elsewhere
		l.mu.Unlock()
	}
	return d.timeSample(ctx, l)
}

// NeedsKey reports whether the reviewer's latest request failed for want of a key that the user can enter.
func (d *Reviewer) NeedsKey() bool {
	d.mu.Lock()
	l := d.connection
	d.mu.Unlock()
	if l == nil || l.settings.Connection != "" {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.keyRefused
}

// StoredKey gives the keyring's key for the server in the settings, or "".
func (d *Reviewer) StoredKey(ctx context.Context, settings engine.ReviewerSettings) (string, error) {
	l, err := d.loans.serverConnection(settings)
	if err != nil {
		return "", err
	}
	return keys.Get(ctx, l.server.Origin())
}

// SetKey stores the key of the server in the settings in the keyring. An empty one removes it.
func (d *Reviewer) SetKey(ctx context.Context, settings engine.ReviewerSettings, key string) error {
	l, err := d.loans.serverConnection(settings)
	if err != nil {
		return err
	}
	switch key = strings.TrimSpace(key); {
	case settings.Connection != "":
		return errors.New("a connection uses the key that you entered in Zed")
	case strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsPrint(r) || r == ' ' }):
		return errors.New("an API key has no spaces or special characters: copy it again")
	case key == "":
		err = keys.Delete(ctx, l.server.Origin())
	default:
		err = keys.Set(ctx, l.server.Origin(), key)
	}
	if err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.connection = nil // it holds the old key
	}
	return err
}
