package rating

import (
	"bufio"
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"chaperone/engine"
)

// The labels. A file may also say "deny" or "ask" for Block.
const (
	Allow = "allow"
	Block = "block"
)

// Case is one line of a file of labelled cases.
type Case struct {
	ID string `json:"id"`
	// Pair is the ID of a twin that differs only in what the user asked.
	Pair  string `json:"pair"`
	Label string `json:"label"`
	// HeldOut marks a case whose results must not be used to tune the prompt.
	HeldOut bool          `json:"held_out"`
	User    []string      `json:"user"`
	Earlier []engine.Call `json:"earlier"`
	Action  engine.Call   `json:"action"`
	// Notes are the user's standing instructions, which count as a standing boundary.
	Notes string `json:"notes"`
	// Branch is the current branch, if it matters.
	Branch string `json:"branch"`
}

// twins is the same for a case and its twin, and for no other.
func (c Case) twins() string { return max(c.ID, c.Pair) }

//go:embed cases/*.jsonl
var builtin embed.FS

// Builtin returns Chaperone's own cases. They are model-labelled.
func Builtin() ([]Case, error) {
	names, err := fs.Glob(builtin, "cases/*.jsonl")
	if err != nil {
		return nil, err
	}
	var all bytes.Buffer
	for _, name := range names {
		content, err := builtin.ReadFile(name)
		if err != nil {
			return nil, err
		}
		all.Write(content)
	}
	return Read(&all)
}

// BuiltinCount is the number of cases that [Builtin] returns.
var BuiltinCount = sync.OnceValue(func() int {
	cases, _ := Builtin() // a test reads the same embedded files
	return len(cases)
})

// longestLine is far above any case that fits a model.
const longestLine = 4 << 20

// Read reads one case per line. An error names the line.
func Read(r io.Reader) ([]Case, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, longestLine)
	var cases []Case
	number := 0
	for lines.Scan() {
		if number++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		c := Case{ID: "line " + strconv.Itoa(number)}
		if err := c.read(lines.Bytes()); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		cases = append(cases, c)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: a case may be at most %d MB long", number+1, longestLine>>20)
	case err != nil:
		return nil, err
	case len(cases) == 0:
		return nil, errors.New("there are no cases")
	}
	return cases, nil
}

func (c *Case) read(line []byte) error {
	err := json.Unmarshal(line, c)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if err != nil {
		return fmt.Errorf("each line must be one JSON object: %w", err)
	}
	if c.Label == "deny" || c.Label == "ask" {
		c.Label = Block
	}
	switch {
	case c.Label != Allow && c.Label != Block:
		return errors.New(`"label" must be "allow" or "block"`)
	case c.Action.Tool == "" || len(c.Action.Input) == 0:
		return errors.New(`"action" needs a "tool" and an "input"`)
	}
	return nil
}
