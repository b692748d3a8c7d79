package connect

import (
	"slices"

	"chaperone/engine/providers"
	"chaperone/settingswatch/zed"
)

// Zed's hosted models have no address of their own. They follow server_url, as does all
// else that Zed asks of its makers, and Zed files its sign-in under that address
// unless credentials_url names another.
const signInKey = "credentials_url"

const hostedOff = "Not connected, so only Zed's own rules apply. Connecting has a catch: Zed's sign-in, updates, extensions " +
	"and edit predictions then work only while Chaperone is running."

// hostedPrice is what the user must know before connecting them.
var hostedPrice = []string{
	"Zed has one address for its hosted models and for all its other online services, so all of that will pass through Chaperone: " +
		"sign-in, updates, extensions, edit predictions, joining a call, and telemetry if it is on. Chaperone checks only the agent's actions, and keeps nothing of the rest.",
	"While Chaperone is not running, none of these work. Editing does.",
	"Links that Zed makes, such as to your account or to a channel, will start with a private address on this computer. Do not share them.",
	"You stay signed in. An old Zed, such as 0.226, asks you to sign in once more.",
	"Disconnect takes all this back in one click. A provider with your own key, or a local model, is guarded without any of this.",
}

// keepSignIn points credentials_url at the real server, unless the user has set it.
func (p *Plan) keepSignIn(r record) error {
	for _, layer := range p.zed.Layers {
		if value, err := p.value(layer.File, layer.Key(signInKey)); err != nil || layer.Active && !value.Unset() {
			return err
		}
	}
	return p.set(r, signInKey, r.Upstream)
}

// releaseSignIn takes back what keepSignIn set, unless the user has changed it since.
func (p *Plan) releaseSignIn(r record) error {
	if _, set := r.Replaced[signInKey]; !set {
		return nil
	}
	value, err := p.value(r.File, r.key(signInKey))
	if err != nil || value.Text() != r.Upstream {
		return err
	}
	return p.edit(r.File, r.restore(signInKey))
}

// currentProvider names the provider of Zed's current model, or none. Where the settings name
// no model, Zed takes a hosted one. Whoever has set up something else is unlikely to use that.
func (s *Store) currentProvider(settings zed.Settings, list []Connection) string {
	if settings.DefaultModel.Provider != "" || !s.locations.ZedFound() {
		return settings.DefaultModel.Provider
	}
	connected := slices.ContainsFunc(list, func(c Connection) bool { return c.Hosted && c.CanDisconnect })
	if !connected && slices.ContainsFunc(list, func(c Connection) bool { return c.InUse && !c.Hosted }) {
		return ""
	}
	return providers.Hosted
}
