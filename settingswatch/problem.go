package settingswatch

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"chaperone/settingswatch/jsonc"
)

// Problem is a fault in or about a file, with the way to mend it.
type Problem struct {
	File string `json:"file"`
	// Line counts from 1, and is 0 where the fault has no line.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Mend    string `json:"mend"`
	// Broken is true where the whole file is set aside. Otherwise the rest of it applies.
	Broken bool `json:"broken,omitempty"`

	cause error
}

// Place names the file, and the line if there is one.
func (p Problem) Place() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return p.File
}

func (p Problem) Error() string {
	text := strings.TrimSpace(p.Message + " " + p.Mend)
	if p.File == "" {
		return text
	}
	return p.Place() + ": " + text
}

func (p Problem) Unwrap() error { return p.cause }

// ReadProblem describes why a file could not be read or parsed.
func ReadProblem(path string, err error) Problem {
	p := Problem{File: path, Broken: true, cause: err}
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		p.Line, p.Message = syntax.Line, strings.ToUpper(syntax.Message[:1])+syntax.Message[1:]+"."
		p.Mend = "Correct that and save the file."
		return p
	}
	p.Message = fmt.Sprintf("The file cannot be read: %v.", bareError(err))
	p.Mend = "Make it a settings file that you can read."
	return p
}

// writeProblem describes why a file could not be written. It passes nil and [ErrChanged] through.
func writeProblem(path string, err error) error {
	if err == nil || errors.Is(err, ErrChanged) {
		return err
	}
	p := Problem{File: path, cause: err}
	switch {
	case slices.ContainsFunc(errDiskFull, func(full error) bool { return errors.Is(err, full) }):
		p.Message, p.Mend = "The disk is full, so the file was left as it was.", "Free some space and try again."
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		p.Message = "The file or its folder is read-only, so it was left as it was."
		p.Mend = "Make it writable or, if a tool such as Nix manages it, make the change there."
	default:
		p.Message, p.Mend = fmt.Sprintf("The file could not be written: %v.", bareError(err)), "Check its folder and try again."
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
	problems []Problem
	broken   bool
}

// warn notes a fault that leaves the rest of the file in force.
func (r *report) warn(at *jsonc.Node, mend, format string, args ...any) {
	if len(r.problems) < maxProblems {
		r.problems = append(r.problems, Problem{File: r.file, Line: at.Line(), Message: fmt.Sprintf(format, args...), Mend: mend})
	}
}

// fail notes a fault that sets the whole file aside.
func (r *report) fail(at *jsonc.Node, mend, format string, args ...any) {
	if len(r.problems) < maxProblems || !r.broken {
		r.problems = append(r.problems, Problem{File: r.file, Line: at.Line(), Message: fmt.Sprintf(format, args...), Mend: mend, Broken: true})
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
