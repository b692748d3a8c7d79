//go:build !unix

package port

import (
	"net"
	"os"
)

func sendFile(*net.UnixConn, *os.File) error { return ErrNoManager }

func receiveFile(*net.UnixConn) (*os.File, error) { return nil, ErrNoManager }

func takeStdin() (*os.File, error) { return nil, ErrNoManager }
