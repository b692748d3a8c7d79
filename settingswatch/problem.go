package settingswatch

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
)

// ReadProblem describes why a file could not be read or parsed.
func ReadProblem(path string, err error) engine.Problem {
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return syntax.Problem(path)
	}
	return engine.Problem{
		File: path, Broken: true, Err: err,
		Message: fmt.Sprintf("The file cannot be read: %v.", bareError(err)), Fix: "Make it a settings file that you can read.",
	}
}

// writeProblem describes why a file could not be written. It passes nil and [ErrChanged] through.
func writeProblem(path string, err error) error {
	if err == nil || errors.Is(err, ErrChanged) {
		return err
	}
	p := engine.Problem{File: path, Err: err}
	switch {
	case diskFull(err):
		p.Message, p.Fix = "The disk is full, so the file was left as it was.", "Free some space and try again."
	case Unwritable(err):
		p.Message = "The file or its folder is read-only, so it was left as it was."
		p.Fix = "Make it writable or, if a tool such as Nix manages it, make the change there."
	default:
		p.Message, p.Fix = fmt.Sprintf("The file could not be written: %v.", bareError(err)), "Check its folder and try again."
	}
	return p
}

// Unwritable reports whether an error comes from a disk that is full, or a file or folder that is read-only.
func Unwritable(err error) bool {
	return diskFull(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

func diskFull(err error) bool {
	return slices.ContainsFunc(errDiskFull, func(full error) bool { return errors.Is(err, full) })
}

// bareError drops the path from an error, which may be that of a temporary file.
func bareError(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}
