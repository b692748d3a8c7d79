// Package wire translates the wire formats of model providers. It finds the
// messages and tool calls in them and writes others in their place, and decides
// nothing. What it does not know, it leaves byte for byte.
//
// A streamed call is never passed on as it came. It is gathered, and written
// anew from the [Call] that was judged, so Zed cannot read it differently.
package wire

import (
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// Call is a tool call.
type Call struct {
	// ID is empty where the dialect has none.
	ID   string
	Name string
	// Input is the text of the arguments as the model wrote them. It may be no JSON.
	Input string
	// Mark tells this call from an equal one in another thread, and comes back in
	// later requests. It may be empty.
	Mark string

	// at is the path of the call within its message or reply.
	at string
}

// Dialect is one wire format.
type Dialect interface {
	// list is the key of a request's list of messages.
	list() string
	// readSettings and readMessage fill in a request.
	readSettings(r *Request, root fields)
	readMessage(m *Message, from fields)
	// setCall gives the object at c.at the name and input of c.
	setCall(document string, c Call) string
	// setResult gives the object at r.at the name of r, and the text.
	setResult(message string, r Result, text string) string

	// replyCalls finds the calls in a reply that is not streamed. cut is true if
	// the model was stopped before it had finished.
	replyCalls(reply gjson.Result) (calls []Call, cut bool, err error)
	// stream starts reading a streamed reply.
	stream() translator
}

// Endpoint is an address at which a model replies.
type Endpoint struct {
	Dialect
	// streams is set where the address, not the request, asks for a stream.
	streams bool
	// hosted marks Zed's hosted service, and statuses a reply of it that has status lines.
	hosted, statuses bool
}

// Route returns the endpoint that a path and query stand for.
func Route(path, query string) (Endpoint, bool) {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return Endpoint{Dialect: chat{}}, true
	case strings.HasSuffix(path, "/responses"):
		return Endpoint{Dialect: responses{}}, true
	case strings.HasSuffix(path, "/messages"):
		return Endpoint{Dialect: anthropic{}}, true
	case strings.HasSuffix(path, "/api/chat"):
		return Endpoint{Dialect: ollama{}}, true
	case strings.HasSuffix(path, ":generateContent"):
		return Endpoint{Dialect: google{}}, true
	case strings.HasSuffix(path, ":streamGenerateContent") && strings.Contains("&"+query+"&", "&alt=sse&"):
		return Endpoint{Dialect: google{}, streams: true}, true
	}
	return Endpoint{}, false
}

// MayCall reports whether a request to a path that is no [Endpoint] could be
// answered with a tool call.
func MayCall(path, body string) bool {
	if TakesThread(path) {
		return false
	}
	// Quotes within a string are escaped, so text that mentions these does not match.
	return body != "" && (!isObject(body) || strings.Contains(body, `"tools"`) || strings.Contains(body, `"functions"`))
}

// Reply is a reply that is not streamed.
type Reply struct {
	Calls []Call
	// Cut is true if the model was stopped before it had finished.
	Cut bool

	dialect Dialect
	body    string
}

// ReadReply finds the calls in a reply.
func (e Endpoint) ReadReply(body string) (*Reply, error) {
	root, err := parseStrictly(body)
	if err != nil {
		return nil, err
	}
	calls, cut, err := e.replyCalls(root)
	return &Reply{Calls: calls, Cut: cut, dialect: e.Dialect, body: body}, err
}

// With returns the reply with calls in place of its own, one for one.
func (r *Reply) With(calls []Call) string {
	body := r.body
	for _, c := range calls {
		body = r.dialect.setCall(body, c)
	}
	return body
}

// ErrorBody is an error in the shape that Zed reads from every provider.
func ErrorBody(message string) string {
	return `{"type":"error","error":{"type":"api_error","message":` + quote(message) + `}}`
}

var errUnknownCall = errors.New("it holds a kind of tool call that Chaperone does not know")
