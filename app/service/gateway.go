package service

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"chaperone/app/gateway"
	"chaperone/app/logbook"
	"chaperone/engine"
)

// portRetry is how often a taken port is tried again.
const portRetry = 2 * time.Second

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

	listener, err := s.Connections.Listen()
	s.reportGateway(err)
	go func() {
		for {
			if err == nil {
				if err = server.Serve(listener); errors.Is(err, http.ErrServerClosed) {
					return
				}
				s.reportGateway(err)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(portRetry):
			}
			if listener, err = s.Connections.Listen(); err == nil {
				s.reportGateway(nil)
			}
		}
	}()
	return nil
}

func (s *Service) reportGateway(err error) {
	if err == nil {
		s.problems.set(&s.problems.gateway, nil)
		return
	}
	problem := engine.Problem{Message: "The gateway cannot listen: " + err.Error() + ".", Fix: "Restart Chaperone."}
	errors.As(err, &problem)
	s.problems.set(&s.problems.gateway, &problem)
}
