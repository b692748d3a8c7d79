// Package keys keeps the reviewer's API keys in the system keyring, each under
// the origin of the server that it belongs to.
package keys

import (
	"context"
	"errors"
	"fmt"

	"github.com/zalando/go-keyring"
)

const service = "chaperone"

// ErrNoKeyring means that there is no keyring, or that it stayed locked.
var ErrNoKeyring = errors.New("the system keyring is missing or locked")

// Get returns the key for a server, or "" if none is stored.
func Get(ctx context.Context, origin string) (string, error) {
	return use(ctx, func() (string, error) { return keyring.Get(service, origin) })
}

// Set stores the key for a server.
func Set(ctx context.Context, origin, key string) error {
	_, err := use(ctx, func() (string, error) { return "", keyring.Set(service, origin, key) })
	return err
}

// Delete removes the key for a server, if there is one.
func Delete(ctx context.Context, origin string) error {
	_, err := use(ctx, func() (string, error) { return "", keyring.Delete(service, origin) })
	return err
}

// turn lets one operation run at a time, so that a locked keyring shows one prompt.
var turn = make(chan struct{}, 1)

// use stops waiting when ctx ends. The operation cannot be cancelled: it may be
// waiting for the user to unlock the keyring.
func use(ctx context.Context, operation func() (string, error)) (string, error) {
	if !reachable() {
		return "", ErrNoKeyring
	}
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return "", ErrNoKeyring
	}
	var key string
	done := make(chan error, 1)
	go func() {
		defer func() { <-turn }()
		var err error
		key, err = operation()
		done <- err
	}()
	select {
	case err := <-done:
		if err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return "", fmt.Errorf("%w: %w", ErrNoKeyring, err)
		}
		return key, nil
	case <-ctx.Done():
		return "", ErrNoKeyring
	}
}
