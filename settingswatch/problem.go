package settingswatch

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
)

// ReadProblem describes why a file could not be read or parsed.
func ReadProblem(path string, err error) engine.Problem {
	p := engine.Problem{File: path, Broken: true, Err: err}
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		p.Line, p.Message = syntax.Line, strings.ToUpper(syntax.Message[:1])+syntax.Message[1:]+"."
		p.Fix = "Correct that and save the file."
		return p
	}
	p.Message = fmt.Sprintf("The file cannot be read: %v.", bareError(err))
	p.Fix = "Make it a settings file that you can read."
	return p
}

// writeProblem describes why a file could not be written. It passes nil and [ErrChanged] through.
func writeProblem(path string, err error) error {
	if err == nil || errors.Is(err, ErrChanged) {
		return err
	}
	p := engine.Problem{File: path, Err: err}
	switch {
	case slices.ContainsFunc(errDiskFull, func(full error) bool { return errors.Is(err, full) }):
		p.Message, p.Fix = "The disk is full, so the file was left as it was.", "Free some space and try again."
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		p.Message = "The file or its folder is read-only, so it was left as it was."
		p.Fix = "Make it writable or, if a tool such as Nix manages it, make the change there."
	default:
		p.Message, p.Fix = fmt.Sprintf("The file could not be written: %v.", bareError(err)), "Check its folder and try again."
	}
	return p
}

// bareError drops the path from an error, which may be that of a temporary file.
func bareError(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// maxProblems bounds the report on one file.
const maxProblems = 20

// report collects the problems of one file.
type report struct {
	file     string
	problems []engine.Problem
	broken   bool
}

// warn notes a fault that leaves the rest of the file in force.
func (r *report) warn(at *jsonc.Node, mend, format string, args ...any) {
	if len(r.problems) < maxProblems {
		r.problems = append(r.problems, engine.Problem{File: r.file, Line: at.Line(), Message: fmt.Sprintf(format, args...), Fix: mend})
	}
}

// fail notes a fault that sets the whole file aside.
func (r *report) fail(at *jsonc.Node, mend, format string, args ...any) {
	if len(r.problems) < maxProblems || !r.broken {
		r.problems = append(r.problems, engine.Problem{File: r.file, Line: at.Line(), Message: fmt.Sprintf(format, args...), Fix: mend, Broken: true})
	}
	r.broken = true
}

// parse reads a text whose value must be an object. A text without a value gives nil.
func (r *report) parse(text []byte) *jsonc.Node {
	root, err := jsonc.Parse(text)
	if err != nil {
		r.problems, r.broken = append(r.problems, ReadProblem(r.file, err)), true
		return nil
	}
	if root != nil && root.Kind() != jsonc.Object {
		r.fail(root, "Put the settings between { and }.", "The file does not hold an object.")
		return nil
	}
	return root
}
