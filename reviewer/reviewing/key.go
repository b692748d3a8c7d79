package reviewing

import (
	"context"
	"os"
	"strings"
	"time"

	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/keys"
)

// foundKey is an API key and where it was found.
type foundKey struct {
	value string
	// variable names the environment variable that holds the key, or should. It is empty for the keyring.
	variable string
	// required is true where a request without a key is known to be of no use.
	required bool
	// noKeyring is true if the keyring could not be read.
	noKeyring bool
}

func (k foundKey) lacking() bool { return k.required && k.value == "" }

const keyringPatience = 5 * time.Second

// findKey looks in the variable that the settings name. Without one, it looks
// in the keyring, and then in the variable that Zed reads for the service at
// this very address, so that no key goes to a server that it was not made for.
func findKey(ctx context.Context, settings engine.ReviewerSettings, server reviewer.Server, useKeyring bool) foundKey {
	provider, known := server.Provider()
	key := foundKey{required: known && !server.Local()}
	variables := provider.KeyEnv
	if settings.KeyEnv != "" {
		variables, key.variable = []string{settings.KeyEnv}, settings.KeyEnv
	} else if useKeyring {
		// Whoever has to unlock the keyring may be away, and the variable may do.
		ctx, cancel := context.WithTimeout(ctx, keyringPatience)
		defer cancel()
		value, err := keys.Get(ctx, server.Origin())
		if key.value, key.noKeyring = value, err != nil; value != "" {
			return key
		}
	}
	for _, name := range variables {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return foundKey{value: value, variable: name}
		}
	}
	return key
}

func (k foundKey) missing(server reviewer.Server) error {
	why := "none is stored: enter one on the Reviewer screen"
	switch {
	case k.variable != "":
		why = "the environment variable " + k.variable + " is not set"
	case k.noKeyring:
		why = keys.ErrNoKeyring.Error() + `: unlock it, or name an environment variable in the reviewer's "key_env"`
	}
	return &reviewer.Failure{Cause: reviewer.BadKey, Message: "the reviewer at " + server.Host() + " needs an API key, and " + why}
}
