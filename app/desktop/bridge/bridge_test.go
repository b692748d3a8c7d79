package bridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"chaperone/app/desktop/bridge"
)

type Inner struct {
	Names []string `json:"names"`
}

type Outer struct {
	Inner
	List     []Inner           `json:"list"`
	ByName   map[string]*Inner `json:"by_name"`
	Empty    map[string]int    `json:"empty"`
	Optional Inner             `json:"optional,omitzero"`
	Raw      json.RawMessage   `json:"raw"`
}

type Sample struct {
	shared  Outer
	started chan struct{}
}

func (*Sample) Add(a, b int) int      { return a + b }
func (*Sample) Fail() (int, error)    { return 1, errors.New("it failed") }
func (*Sample) Panic()                { panic("a slip") }
func (s *Sample) Shared() *Outer      { return &s.shared }
func (*Sample) Nothing(string) error  { return nil }
func (*Sample) NoList() []json.Number { return nil }

func (s *Sample) Wait(ctx context.Context) error {
	close(s.started)
	<-ctx.Done()
	return ctx.Err()
}

func TestCall(t *testing.T) {
	b := bridge.New(t.Context(), &Sample{})
	for _, c := range []struct{ key, args, result, err string }{
		{"Sample.Add", "[2, 3]", "5", ""},
		{"Sample.Nothing", `["x"]`, "null", ""},
		{"Sample.NoList", "[]", "[]", ""},
		{"Sample.Fail", "[]", "", "it failed"},
		{"Sample.Panic", "[]", "", "internal error in Sample.Panic: a slip"},
		{"Sample.Add", "[2]", "", "got 1, want 2"},
		{"Sample.Add", `[2, "3"]`, "", "arguments of Sample.Add"},
		{"Sample.Add", "{", "", "arguments of Sample.Add"},
		{"Sample.shared", "[]", "", "is not available"},
	} {
		result, err := b.Call("1", c.key, c.args)
		if result != c.result || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%s(%s) = %q, %v; want %q, %q", c.key, c.args, result, err, c.result, c.err)
		}
	}
}

func TestListsAreNeverNullAndTheOriginalStays(t *testing.T) {
	sample := &Sample{shared: Outer{List: []Inner{{}}, ByName: map[string]*Inner{"a": {}, "b": nil}}}
	got, err := bridge.New(t.Context(), sample).Call("1", "Sample.Shared", "[]")
	const want = `{"names":[],"list":[{"names":[]}],"by_name":{"a":{"names":[]},"b":null},"empty":{},"raw":null}`
	if got != want || err != nil {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
	if s := sample.shared; s.Names != nil || s.List[0].Names != nil || s.ByName["a"].Names != nil {
		t.Errorf("the result was changed in place: %+v", s)
	}
}

func TestCancel(t *testing.T) {
	sample := &Sample{started: make(chan struct{})}
	b := bridge.New(t.Context(), sample)
	go func() {
		<-sample.started
		b.Cancel("another call")
		b.Cancel("7")
	}()
	if _, err := b.Call("7", "Sample.Wait", "[]"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
