package autostart

import (
	"errors"
	"strings"

	"golang.org/x/sys/windows/registry"
)

const (
	runKey = `Software\Microsoft\Windows\CurrentVersion\Run`
	// approvedKey holds the switches of Task Manager's start-up tab. An odd first byte is "off".
	approvedKey = `Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run`
	valueName   = "Chaperone"
)

// runValue is an entry under the user's Run key.
type runValue struct{}

func system() (entry, error) { return runValue{}, nil }

func (runValue) write(command []string) error {
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runKey, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	if err := deleteValue(approvedKey); err != nil && !errors.Is(err, registry.ErrNotExist) {
		return err
	}
	// A Windows path cannot hold a quote.
	return key.SetStringValue(valueName, `"`+command[0]+`" `+strings.Join(command[1:], " "))
}

func (runValue) remove() error { return deleteValue(runKey) }

func deleteValue(path string) error {
	key, err := registry.OpenKey(registry.CURRENT_USER, path, registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return key.DeleteValue(valueName)
}

func (runValue) present() (bool, error) {
	key, err := registry.OpenKey(registry.CURRENT_USER, runKey, registry.QUERY_VALUE)
	if err != nil {
		return false, err
	}
	defer key.Close()
	if _, _, err := key.GetStringValue(valueName); err != nil {
		return false, err
	}
	return !offInTaskManager(), nil
}

func offInTaskManager() bool {
	key, err := registry.OpenKey(registry.CURRENT_USER, approvedKey, registry.QUERY_VALUE)
	if err != nil {
		return false
	}
	defer key.Close()
	state, _, err := key.GetBinaryValue(valueName)
	return err == nil && len(state) > 0 && state[0]&1 == 1
}
