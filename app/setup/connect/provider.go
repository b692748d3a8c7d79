package connect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"chaperone/settingswatch"
	"chaperone/settingswatch/zed"
)

// lostURL is a custom provider that points at a gateway of which the store knows nothing.
type lostURL struct{ title string }

func (l lostURL) Error() string {
	return fmt.Sprintf("Chaperone does not know the real address of %s. Put it back as its api_url in Zed's settings.", l.title)
}

func (p *Plan) connectProvider(target Connection) error {
	provider, ok := p.provider(target.Name)
	if !ok {
		return fmt.Errorf("%s is no longer in Zed's settings", target.Title)
	}
	upstream := p.base.realURL(provider)
	if upstream == "" {
		return lostURL{target.Title}
	}
	if address, err := url.Parse(upstream); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return fmt.Errorf("the %s of %s must start with http:// or https://: correct it in Zed's settings", provider.URLKey(), target.Title)
	}
	earlier, _ := p.base.find(Provider, provider.ID)
	// Whatever is left of an earlier connection goes first, so that it is not taken for the user's own.
	if err := p.unroute(p.base.connectedAs(provider)); err != nil {
		return err
	}

	layer := p.layerFor(provider)
	r := record{
		Kind: Provider, Name: provider.ID, Upstream: upstream,
		File: layer.File, Path: layer.Key(provider.Path...), Replaced: map[string]string{},
	}
	if err := p.set(r, provider.URLKey(), p.next.url(provider.ID)); err != nil {
		return err
	}
	if provider.Hosted() {
		if err := p.keepSignIn(r); err != nil {
			return err
		}
		p.notes = append(p.notes, hostedPrice...)
	} else {
		if r.KeyCopied = p.planKeyCopy(r, earlier); r.KeyCopied {
			p.notes = append(p.notes, fmt.Sprintf("Zed files a key under the provider's address, which changes. So Chaperone copies your %s key "+
				"to the new address, within your keyring, and you need not enter it again. Disconnecting removes the copy.", target.Title))
		} else if p.base.hasKey(provider.ID, upstream) {
			p.notes = append(p.notes, fmt.Sprintf("Zed goes back to the %s key that it had when this was last connected.", target.Title))
		} else if !provider.Keyless {
			p.notes = append(p.notes, fmt.Sprintf("Enter your %s key in Zed once more, in the agent panel's settings: Zed files a key under "+
				"the provider's address, which changes. A key in %s keeps working.", target.Title, provider.KeyEnv))
		}
		p.notes = append(p.notes, fmt.Sprintf("From now on Zed reaches %s only while Chaperone is running.", target.Title))
	}
	p.next.Records = append(p.next.Records, r)
	if !layer.Global() {
		p.notes = append(p.notes, fmt.Sprintf("The address must go into %s, and it holds a secret for this computer alone. "+
			"Keep that line out of shared dotfiles.", filepath.Base(layer.File)))
	}
	p.keepPrivate(layer.File)
	return nil
}

// layerFor chooses where a provider's URL takes effect: in the layer that sets it
// now, else in global_settings.json, which people rarely share.
func (p *Plan) layerFor(provider zed.Provider) zed.Layer {
	if layer, ok := p.zed.Layer(provider.Layer); ok {
		return layer
	}
	global, user := p.zed.Layers[0], p.zed.Layers[1]
	usable := func(file string) bool { return settingswatch.CheckWritable(file) == nil && !p.ignoredByZed(file) }
	if !usable(global.File) && usable(user.File) {
		return user
	}
	return global
}

func (p *Plan) disconnectProvider(target Connection) error {
	name := target.Name
	provider, known := p.provider(name)
	if known {
		name = p.base.connectedAs(provider)
	}
	if err := p.unroute(name); err != nil {
		return err
	}
	switch r, _ := p.base.find(Provider, name); {
	case r.KeyCopied && p.planKeyRemoval(r):
		p.notes = append(p.notes, fmt.Sprintf("Zed goes back to the %s key that it had before, and the copy of it is removed from your keyring.", target.Title))
	case r.KeyCopied:
		p.next.keepKey(r)
		p.notes = append(p.notes, fmt.Sprintf("Your keyring is locked or out of reach, so the copy of your %s key stays in it. To have it removed, unlock the keyring first.", target.Title))
	case known && !provider.Keyless:
		// Zed sends no request without a key.
		if r.Name != "" && !p.store.lastSeen(Provider, name).IsZero() {
			p.next.keepKey(r)
		}
		p.notes = append(p.notes, fmt.Sprintf("Zed goes back to the %s key that it had before. If it had none, enter it once more.", target.Title))
	}
	return nil
}

// keepKey notes that Zed's key for a connection outlasts it, so that connecting again need not ask for one.
func (st *state) keepKey(r record) {
	if st.Keyed == nil {
		st.Keyed = map[string]string{}
	}
	st.Keyed[st.url(r.Name)] = r.Upstream
}

// hasKey reports whether Zed has a key for that server under the provider's address at the gateway.
func (st state) hasKey(name, upstream string) bool {
	kept, ok := st.Keyed[st.url(name)]
	return ok && kept == upstream
}

// unroute takes a gateway's URL for the provider out of every layer, as the user
// may have moved or copied it. Any other URL is the user's, and stays.
func (p *Plan) unroute(name string) error {
	r, recorded := p.next.find(Provider, name)
	provider, known := p.provider(name)
	urlKey := "api_url" // also for a provider that has left the settings
	if known {
		urlKey = provider.URLKey()
	}
	var places []record
	if recorded {
		places = append(places, r)
	}
	for _, layer := range p.zed.Layers {
		if known {
			places = append(places, record{File: layer.File, Path: layer.Key(provider.Path...), Replaced: r.Replaced})
		}
	}
	for _, place := range places {
		value, err := p.value(place.File, place.key(urlKey))
		switch {
		case err != nil:
		case !gatewayURL.MatchString(value.Text()):
		case !recorded && provider.DefaultURL == "":
			err = lostURL{name}
		default:
			err = p.edit(place.File, place.restore(urlKey))
		}
		if err != nil {
			return err
		}
	}
	if !recorded {
		return nil
	}
	if err := cmp.Or(p.restoreElsewhere(r), p.releaseSignIn(r)); err != nil {
		return err
	}
	return p.forget(r)
}

// restoreElsewhere puts a provider's real URL wherever else the gateway's stands, as under
// a renamed key or in a comment. Once the record has gone, nothing could tell it.
func (p *Plan) restoreElsewhere(r record) error {
	gateway := []byte(`"` + p.base.url(r.Name) + `"`)
	upstream, _ := json.Marshal(r.Upstream) // strings always encode
	for _, layer := range p.zed.Layers {
		change, err := p.change(layer.File)
		if err != nil {
			return err
		}
		if !bytes.Contains(change.After, gateway) {
			continue
		}
		if err := settingswatch.CheckWritable(layer.File); err != nil {
			return err
		}
		change.After = bytes.ReplaceAll(change.After, gateway, upstream)
	}
	return nil
}

func (p *Plan) provider(id string) (zed.Provider, bool) {
	i := slices.IndexFunc(p.zed.Providers, func(provider zed.Provider) bool { return provider.ID == id })
	if i < 0 {
		return zed.Provider{}, false
	}
	return p.zed.Providers[i], true
}
