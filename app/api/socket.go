package api

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
)

// ErrRunning means that another service answers on the socket.
var ErrRunning = errors.New("another Chaperone is running")

// maxAddress is the longest socket address that every system takes.
const maxAddress = 103

// Listen opens the socket at path for this user alone: in a private folder, and
// closed to any other user's process where the system names the peer. It
// replaces a socket that nothing answers on. Two callers could both find that
// one dead, so the caller holds the service's lock.
func Listen(path string) (net.Listener, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make the socket's folder: %w", err)
	}
	if err := makePrivate(filepath.Dir(path)); err != nil {
		return nil, err
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	address, done, err := shortAddress(path)
	if err != nil {
		return nil, err
	}
	defer done()
	inner, err := net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	if err != nil {
		return nil, fmt.Errorf("open the socket %s: %w", path, err)
	}
	inner.SetUnlinkOnClose(false)
	l := &listener{UnixListener: inner, path: path}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func removeStale(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode()&fs.ModeSocket == 0 {
		return fmt.Errorf("%s is in the socket's place: move it away", path)
	}
	if conn, err := connect(context.Background(), path); err == nil {
		conn.Close()
		return ErrRunning
	}
	return os.Remove(path)
}

type listener struct {
	*net.UnixListener
	path   string
	unlink sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptUnix()
		if err != nil {
			return nil, err
		}
		if checkPeer(conn) == nil {
			return conn, nil
		}
		conn.Close()
	}
}

func (l *listener) Close() error {
	l.unlink.Do(func() { os.Remove(l.path) })
	return l.UnixListener.Close()
}

// connect dials the socket. It checks the peer too, as another user's server could answer "allow".
func connect(ctx context.Context, path string) (net.Conn, error) {
	address, done, err := shortAddress(path)
	if err != nil {
		return nil, err
	}
	defer done()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", address)
	if err != nil {
		return nil, err
	}
	if err := checkPeer(conn.(*net.UnixConn)); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func checkPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var uid int
	var peerErr error
	if err := raw.Control(func(fd uintptr) { uid, peerErr = peerUID(fd) }); err != nil {
		return err
	}
	if peerErr == nil && uid != os.Geteuid() {
		return errors.New("the other end of the socket belongs to another user")
	}
	return peerErr
}

// shortAddress gives a name for the socket that fits in an address, valid until
// done is called. A long path is reached through a link to its folder.
func shortAddress(path string) (address string, done func(), err error) {
	if len(path) <= maxAddress {
		return path, func() {}, nil
	}
	dir, err := os.MkdirTemp(shortTemp, "chaperone")
	if err != nil {
		return "", nil, fmt.Errorf("the socket's path %s is too long: %w", path, err)
	}
	link := filepath.Join(dir, "d")
	done = func() {
		os.Remove(link)
		os.Remove(dir)
	}
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		done()
		return "", nil, fmt.Errorf("the socket's path %s is too long: %w", path, err)
	}
	return filepath.Join(link, filepath.Base(path)), done, nil
}
