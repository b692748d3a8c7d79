package connect

import "chaperone/settingswatch/zed"

// UpstreamOf returns the real URL of the provider with this ID, while Zed's settings lead there through the gateway.
func (s *Store) UpstreamOf(settings zed.Settings, id string) (url string, connected bool) {
	st := s.current()
	r, _ := st.find(Provider, id)
	p, found := settings.Provider(id)
	return r.Upstream, found && p.ID == id && st.routes(p) && !r.Ending
}

// ProviderAt returns the ID of the provider with this name in the gateway's paths, or "".
func (s *Store) ProviderAt(name string) string {
	for _, r := range s.current().Records {
		if r.Kind == Provider && route(r.Name) == name {
			return r.Name
		}
	}
	return ""
}
