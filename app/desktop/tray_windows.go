//go:build desktop

package desktop

import "encoding/binary"

func trayIsSafe() bool { return true }

// trayIcon wraps the PNG in an ICO file with one entry, which is all that Windows loads.
func trayIcon() []byte {
	const side, headerSize = 64, 22
	ico := []byte{0, 0, 1, 0, 1, 0, side, side, 0, 0, 1, 0, 32, 0}
	ico = binary.LittleEndian.AppendUint32(ico, uint32(len(icon)))
	ico = binary.LittleEndian.AppendUint32(ico, headerSize)
	return append(ico, icon...)
}
