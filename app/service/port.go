package service

import (
	"context"
	"net"

	"chaperone/settingswatch"
)

// gatewayPort is how the service has the gateway's port. One goroutine at a time uses it.
type gatewayPort struct {
	// borrowed is the socket that the system holds, while this service has it from the keeper.
	borrowed net.Listener
	// unheld is true once the system has turned out not to hold the port.
	unheld bool
}

// takeOver has a service that the system started make way for this one. It comes before the lock, which that one holds.
func (s *Service) takeOver(context.Context) (err error) {
	if s.Locations.DataDir == "" {
		if s.Locations, err = settingswatch.Locate(); err != nil {
			return err
		}
	}
	return nil
}
