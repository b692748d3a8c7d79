package jsonc

import (
	"errors"
	"fmt"

	"chaperone/engine"
)

// maxProblems bounds the report on one file.
const maxProblems = 20

// Report collects the problems of one file.
type Report struct {
	File     string
	Problems []engine.Problem
	// Broken is true once a problem sets the whole file aside.
	Broken bool
}

// Warn notes a fault that leaves the rest of the file in force.
func (r *Report) Warn(at *Node, mend, format string, args ...any) {
	if len(r.Problems) < maxProblems {
		r.Problems = append(r.Problems, engine.Problem{File: r.File, Line: at.Line(), Message: fmt.Sprintf(format, args...), Fix: mend})
	}
}

// ErrRefused is the cause of a problem that costs no protection: a project's file asks for what only the user may set.
var ErrRefused = errors.New("a project cannot set this")

// Refuse is [Report.Warn] for such a problem.
func (r *Report) Refuse(at *Node, mend, format string, args ...any) {
	if len(r.Problems) < maxProblems {
		r.Warn(at, mend, format, args...)
		r.Problems[len(r.Problems)-1].Err = ErrRefused
	}
}

// Fail notes a fault that sets the whole file aside.
func (r *Report) Fail(at *Node, mend, format string, args ...any) {
	if len(r.Problems) < maxProblems || !r.Broken {
		r.Problems = append(r.Problems, engine.Problem{File: r.File, Line: at.Line(), Message: fmt.Sprintf(format, args...), Fix: mend, Broken: true})
	}
	r.Broken = true
}

// Parse reads a text whose value must be an object. A text without a value gives nil.
func (r *Report) Parse(text []byte) *Node {
	root, err := Parse(text)
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		r.Problems, r.Broken = append(r.Problems, syntax.Problem(r.File)), true
		return nil
	}
	if root != nil && root.Kind() != Object {
		r.Fail(root, "Put the settings between { and }.", "The file does not hold an object.")
		return nil
	}
	return root
}

// Problem describes the error as one of the given file.
func (e *SyntaxError) Problem(file string) engine.Problem {
	return engine.Problem{File: file, Line: e.Line, Message: engine.Sentence(e.Message), Fix: "Correct that and save the file.", Broken: true, Err: e}
}
