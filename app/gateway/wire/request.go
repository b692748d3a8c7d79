package wire

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Request is a request for a model's reply.
type Request struct {
	Stream bool
	// Thread is Zed's ID of the thread, where the dialect carries it.
	Thread string
	// System is the first system prompt.
	System string
	// Tools names the tools on offer. ToolsOff is true if the model may call none of them.
	Tools    []string
	ToolsOff bool
	// Messages has an entry for each element of the request's list.
	Messages []*Message

	dialect Dialect
	body    string
	// list is the list of messages within body.
	list gjson.Result
}

// Role says whose a message is.
type Role int

// The roles. Other is for system prompts, reasoning and unknown items.
const (
	Other Role = iota
	User
	Agent
)

// Message is one element of a conversation. Its setters change what [Request.Body] returns.
type Message struct {
	Role    Role
	Texts   []Text
	Calls   []Call
	Results []Result

	dialect Dialect
	raw     string
	changed bool
	// others counts the parts of any other kind, such as images and thoughts.
	others int
	// emptied holds the paths of the parts to delete, in order.
	emptied []string
}

// Text is one piece of a message's text.
type Text struct {
	Text string
	// at is the path of the string, and part that of the element that holds it, if any.
	at, part string
}

// Result is what a tool returned. A dialect gives the ID of its call, the name
// of its tool, or both.
type Result struct {
	ID, Name, Text string
	at             string
}

// ReadRequest reads a request's body.
func (e Endpoint) ReadRequest(body string) (*Request, error) {
	if !valid(body) || !gjson.Parse(body).IsObject() {
		return nil, errors.New("it is not a JSON object")
	}
	r := &Request{dialect: e.Dialect, body: body}
	root := fields{}
	gjson.Parse(body).ForEach(func(key, value gjson.Result) bool {
		root[key.Str] = value
		return true
	})
	r.Stream = e.streams || root["stream"].Bool()
	e.readSettings(r, root)
	r.list = root[e.list()]
	for _, from := range items(r.list) {
		m := &Message{dialect: e.Dialect, raw: from.Raw}
		e.readMessage(r, m, from)
		r.Messages = append(r.Messages, m)
	}
	return r, nil
}

// Body returns the request with the changes made to its messages. A message of
// which nothing is left is dropped, as providers reject empty ones.
func (r *Request) Body() string {
	if !slices.ContainsFunc(r.Messages, func(m *Message) bool { return m.changed }) {
		return r.body
	}
	var body strings.Builder
	body.Grow(len(r.body))
	body.WriteString(r.body[:r.list.Index+1])
	separator := ""
	for _, m := range r.Messages {
		if m.changed && m.empty() {
			continue
		}
		raw := m.raw
		for _, part := range slices.Backward(m.emptied) {
			raw = remove(raw, part)
		}
		if len(m.emptied) > 0 && len(m.Calls) > 0 && gjson.Get(raw, "content").Raw == "[]" {
			raw = set(raw, "content", "null")
		}
		body.WriteString(separator)
		body.WriteString(raw)
		separator = ","
	}
	body.WriteString(r.body[r.list.Index+len(r.list.Raw)-1:])
	return body.String()
}

func (m *Message) empty() bool {
	return m.others+len(m.Calls)+len(m.Results) == 0 && !slices.ContainsFunc(m.Texts, func(t Text) bool { return t.Text != "" })
}

// SetText replaces a piece of text. A blank one is deleted. Set a message's texts in order.
func (m *Message) SetText(i int, text string) {
	t := &m.Texts[i]
	t.Text, m.changed = text, true
	if strings.TrimSpace(text) == "" {
		t.Text = ""
	}
	_, nullable := m.dialect.(chat)
	switch {
	case t.Text == "" && t.part != "":
		m.emptied = append(m.emptied, t.part)
	case t.Text == "" && nullable:
		m.raw = set(m.raw, t.at, "null")
	default:
		m.raw = set(m.raw, t.at, quote(t.Text))
	}
}

// SetCall gives a call another name and input.
func (m *Message) SetCall(i int, name, input string) {
	m.Calls[i].Name, m.Calls[i].Input, m.changed = name, input, true
	m.raw = m.dialect.setCall(m.raw, m.Calls[i])
}

// SetResult gives a result another tool and text.
func (m *Message) SetResult(i int, name, text string) {
	m.Results[i].Name, m.Results[i].Text, m.changed = name, text, true
	m.raw = m.dialect.setResult(m.raw, m.Results[i])
}

// readContent reads a string, or a list of parts. It hands each part that is no
// text to other, which reports whether it knew it.
func (m *Message) readContent(key string, content gjson.Result, other func(path string, part fields) bool) {
	if content.Type == gjson.String {
		m.Texts = append(m.Texts, Text{Text: content.Str, at: key})
	}
	for i, element := range items(content) {
		path, part := at(key, i), members(element)
		switch {
		case part["text"].Type == gjson.String && !part["thought"].Bool():
			m.Texts = append(m.Texts, Text{Text: part["text"].Str, at: at(path, "text"), part: path})
		case other == nil || !other(path, part):
			m.others++
		}
	}
}

// readRole sets the role of a message with text, and notes the first system prompt.
func (r *Request) readRole(m *Message, role string) {
	switch role {
	case "user":
		m.Role = User
	case "assistant", "model":
		m.Role = Agent
	case "system", "developer":
		if r.System == "" && len(m.Texts) > 0 {
			r.System = m.Texts[0].Text
		}
	}
}

// plainText joins the text of a string or of a list of parts.
func plainText(content gjson.Result) string {
	if content.Type == gjson.String {
		return content.Str
	}
	var text strings.Builder
	for _, part := range items(content) {
		text.WriteString(part.Get("text").Str)
	}
	return text.String()
}
