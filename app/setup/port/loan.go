package port

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/coreos/go-systemd/v22/activation"

	"chaperone/settingswatch"
)

// patience is how long a borrower waits for the keeper, which may have to start, or to close its service.
const patience = 15 * time.Second

// Inherited returns the listening socket that the system has passed to this process, or nil if it has passed none.
func Inherited(onStdin bool) (socket *os.File, err error) {
	switch files := activation.Files(true); {
	case onStdin:
		if socket, err = takeStdin(); err != nil {
			return nil, err
		}
	case len(files) == 0:
		return nil, nil
	case len(files) > 1:
		return nil, fmt.Errorf("the system passed %d sockets, and Chaperone takes one", len(files))
	default:
		socket = files[0]
	}
	listener, err := net.FileListener(socket)
	if err != nil {
		return nil, fmt.Errorf("what the system passed is no socket: %w", err)
	}
	defer listener.Close()
	if address, ok := listener.Addr().(*net.TCPAddr); !ok || !address.IP.IsLoopback() {
		return nil, fmt.Errorf("the system listens on %s, and the gateway may only listen on 127.0.0.1", listener.Addr())
	}
	return socket, nil
}

// Of gives a listener's port.
func Of(listener net.Listener) int { return listener.Addr().(*net.TCPAddr).Port }

// LendingSocket is where the keeper takes borrowers: beside the service's socket, in a folder that only the user can enter.
func LendingSocket(at settingswatch.Locations) string {
	return filepath.Join(filepath.Dir(at.Socket), "port.sock")
}

// Lend passes the socket to a borrower, and returns when the loan or ctx ends.
func Lend(ctx context.Context, borrower net.Conn, socket *os.File) error {
	defer borrower.Close()
	defer context.AfterFunc(ctx, func() { borrower.Close() })()
	if err := sendFile(borrower.(*net.UnixConn), socket); err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, borrower) // however it ends, the borrower is gone
	return nil
}

// loan is a borrowed socket. The keeper stands by until it is closed.
type loan struct {
	net.Listener
	keeper net.Conn
}

func (l loan) Close() error { return errors.Join(l.Listener.Close(), l.keeper.Close()) }

// Borrow takes the socket from a keeper that runs, which first closes its own service.
func Borrow(at settingswatch.Locations) (net.Listener, error) {
	keeper, err := net.Dial("unix", LendingSocket(at))
	if err != nil {
		return nil, err
	}
	_ = keeper.SetReadDeadline(time.Now().Add(patience)) // it fails only on a closed connection
	socket, err := receiveFile(keeper.(*net.UnixConn))
	if err != nil {
		return nil, errors.Join(err, keeper.Close())
	}
	defer socket.Close()
	listener, err := net.FileListener(socket)
	if err != nil {
		return nil, errors.Join(err, keeper.Close())
	}
	return loan{listener, keeper}, nil
}

// Summon has the system start the keeper, by a connection to the port that it holds, and borrows the socket.
func Summon(ctx context.Context, at settingswatch.Locations, port int) (net.Listener, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	knock, err := new(net.Dialer).DialContext(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	defer knock.Close()
	for {
		listener, err := Borrow(at)
		if err == nil {
			return listener, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("the system did not start Chaperone's keeper of the port: %w", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
