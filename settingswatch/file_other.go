//go:build !linux && !darwin

package settingswatch

import "errors"

func exchange(_, _ string) error { return errors.ErrUnsupported }
