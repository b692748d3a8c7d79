package service

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"chaperone/app/gateway"
	"chaperone/app/logbook"
)

// openGateway serves Zed's model traffic. A taken port is a problem to show and
// to outlast, and no reason to leave the external agents unguarded.
func (s *Service) openGateway(ctx context.Context) error {
	handler := gateway.New(gateway.Options{
		Gate: s.Gate, History: s.History, Settings: s.Settings.Current,
		Secret: s.Connections.Secret(), Upstream: s.Connections.Upstream, Seen: s.Connections.Seen, Lend: s.lend,
	})
	// Each request holds serving for reading, so that closing can wait until the calls it held are recorded.
	var serving sync.RWMutex
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			serving.RLock()
			defer serving.RUnlock()
			if strings.HasPrefix(r.UserAgent(), "Zed/") {
				s.Grants.ExpectZed(r.RemoteAddr, r.Host)
			}
			handler.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: 10 * time.Second,
		// The server's own messages can quote an address, which may hold a key.
		ErrorLog: logbook.ServerPanics(),
	}
	s.closers = append(s.closers, func() error {
		err := server.Close()
		serving.Lock()
		defer serving.Unlock()
		return err
	})

	s.servePort(ctx, server)
	return nil
}
