package acp

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"chaperone/settingswatch/jsonc"
)

// maxLine is the size of the largest message, with room for a prompt full of images.
const maxLine = 256 << 20

// maxBacklog is how much may wait for one side before the other is no longer read.
const maxBacklog = 1 << 20

// readLines calls handle with each line of r, its newline included, until the end.
func readLines(r io.Reader, handle func(line string)) error {
	reader := bufio.NewReaderSize(r, 64<<10)
	var line strings.Builder
	for {
		part, err := reader.ReadSlice('\n')
		if line.Len()+len(part) > maxLine {
			return fmt.Errorf("a message is larger than %d MiB", maxLine>>20)
		}
		line.Grow(len(part))
		line.Write(part)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if line.Len() > 0 {
			handle(line.String())
			line.Reset()
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// outbox writes lines in order without blocking the sender, who holds the
// proxy's lock: a side that is itself blocked on writing must not stall the other.
type outbox struct {
	mu      sync.Mutex
	changed sync.Cond
	lines   []string
	backlog int
	closed  bool
	// done is closed once the outbox is closed and all of it is written.
	done chan struct{}
}

func newOutbox(w io.Writer) *outbox {
	o := &outbox{done: make(chan struct{})}
	o.changed.L = &o.mu
	go o.run(w)
	return o
}

func (o *outbox) run(w io.Writer) {
	defer close(o.done)
	// A failed write means that the side has gone, which its reader reports.
	buffer := bufio.NewWriterSize(w, 64<<10)
	for {
		o.mu.Lock()
		for len(o.lines) == 0 && !o.closed {
			o.changed.Wait()
		}
		lines := o.lines
		o.lines = nil
		o.mu.Unlock()
		if len(lines) == 0 {
			return
		}
		size := 0
		for _, line := range lines {
			size += len(line)
			_, _ = buffer.WriteString(line)
			if !strings.HasSuffix(line, "\n") {
				_ = buffer.WriteByte('\n')
			}
		}
		_ = buffer.Flush()
		o.mu.Lock()
		o.backlog -= size
		o.changed.Broadcast()
		o.mu.Unlock()
	}
}

func (o *outbox) send(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.lines = append(o.lines, line)
		o.backlog += len(line)
		o.changed.Broadcast()
	}
}

// waitForRoom blocks while the backlog is large.
func (o *outbox) waitForRoom() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.backlog > maxBacklog && !o.closed {
		o.changed.Wait()
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Broadcast()
}

// message is a JSON-RPC line with its top-level fields picked out. The line is
// what gets forwarded, so fields that the proxy does not know survive.
type message struct {
	line   string
	method string
	// id is the JSON text of the ID, and empty in a notification.
	id             string
	params, result gjson.Result
}

func parse(line string) message {
	m := message{line: line}
	root := gjson.Parse(line)
	if !root.IsObject() {
		return m
	}
	root.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			m.id = idText(value)
		case "method":
			m.method = value.Str
		case "params":
			m.params = value
		case "result":
			m.result = value
		}
		return true
	})
	return m
}

// idText spells an ID one way, as the two sides may escape a string differently.
func idText(id gjson.Result) string {
	if id.Type == gjson.String {
		return encode(id.Str)
	}
	return strings.Clone(id.Raw)
}

type object = map[string]any

// encode is for values that the proxy builds from strings and checked JSON.
func encode(value any) string {
	text, err := jsonc.Marshal(value)
	if err != nil {
		return "null"
	}
	return string(text)
}

// set replaces one value in a JSON text and keeps the rest. A path that cannot be set changes nothing.
func set(text, path, value string) string {
	if changed, err := sjson.SetRaw(text, path, value); err == nil {
		return changed
	}
	return text
}

func jsonArray(items []string) string { return "[" + strings.Join(items, ",") + "]" }

func request(id, method string, params object) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":"` + method + `","params":` + encode(params) + `}`
}

func notification(method string, params object) string {
	return `{"jsonrpc":"2.0","method":"` + method + `","params":` + encode(params) + `}`
}

func success(id, result string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`
}

// JSON-RPC's codes for an error.
const (
	invalidParams = -32602
	internalError = -32603
)

func failure(id string, code int, text string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"error":` + encode(object{"code": code, "message": text}) + `}`
}
