package connect

// UpstreamOf returns the real URL of the provider with this ID in Zed's settings, while it is connected.
func (s *Store) UpstreamOf(id string) (url string, connected bool) {
	r, recorded := s.current().find(Provider, id)
	return r.Upstream, recorded && !r.Ending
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
