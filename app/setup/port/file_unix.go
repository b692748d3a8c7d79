//go:build unix

package port

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

func sendFile(to *net.UnixConn, file *os.File) error {
	// Unlike Fd, this leaves the socket non-blocking for all who share it.
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Control(func(fd uintptr) { _, _, sendErr = to.WriteMsgUnix([]byte{0}, unix.UnixRights(int(fd)), nil) })
	return errors.Join(err, sendErr)
}

func receiveFile(from *net.UnixConn) (*os.File, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := from.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:n]); len(messages) == 1 {
		if fds, _ := unix.ParseUnixRights(&messages[0]); len(fds) == 1 {
			return os.NewFile(uintptr(fds[0]), "gateway"), nil
		}
	}
	return nil, errors.New("the keeper lent no socket")
}

// takeStdin moves the socket out of the standard streams, all three of which it may be.
func takeStdin() (*os.File, error) {
	fd, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	for stream := range 3 {
		err = errors.Join(err, unix.Dup2(int(null.Fd()), stream))
	}
	return os.NewFile(uintptr(fd), "gateway"), err
}
