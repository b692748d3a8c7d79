package reviewing

import (
	"context"
	"os"
	"strings"

	"chaperone/app/keys"
	"chaperone/reviewer"
	"chaperone/settingswatch"
)

// foundKey is an API key and where it was found.
type foundKey struct {
	value string
	// variable names the environment variable that holds the key, or should. It is empty for the keyring.
	variable string
	// required is true where a request without a key is known to be of no use.
	required bool
	// keyring is why the keyring could not be read.
	keyring error
}

// findKey looks in the variable that the settings name. Without one, it looks
// in the keyring, and then in the variable that Zed reads for the service at
// this very address, so that no key goes to a server that it was not made for.
func findKey(ctx context.Context, settings settingswatch.Reviewer, server reviewer.Server, useKeyring bool) foundKey {
	provider, known := server.Provider()
	key := foundKey{required: known && !server.Local()}
	variables := provider.KeyEnv
	if settings.KeyEnv != "" {
		variables, key.variable = []string{settings.KeyEnv}, settings.KeyEnv
	} else if useKeyring {
		if key.value, key.keyring = keys.Get(ctx, server.Origin()); key.value != "" {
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
	case k.keyring != nil:
		why = keys.ErrNoKeyring.Error() + `: unlock it, or name an environment variable in the reviewer's "key_env"`
	}
	return &reviewer.Failure{Cause: reviewer.BadKey, Message: "the reviewer at " + server.Host() + " needs an API key, and " + why}
}
