package engine

import (
	"fmt"
	"strings"
)

// Problem is something that is wrong, in words for the user, with the way to fix it.
type Problem struct {
	// File is the file concerned, if there is one.
	File string `json:"file"`
	// Line counts from 1, and is 0 where the fault has no line.
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"mend"`
	// Broken is true where the whole file is set aside. Otherwise the rest of it applies.
	Broken bool `json:"broken,omitempty"`

	// Err is the cause, for errors.Is.
	Err error `json:"-"`
}

// Place names the file, and the line if there is one.
func (p Problem) Place() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return p.File
}

func (p Problem) Error() string {
	text := strings.TrimSpace(p.Message + " " + p.Fix)
	if p.File == "" {
		return text
	}
	return p.Place() + ": " + text
}

func (p Problem) Unwrap() error { return p.Err }
