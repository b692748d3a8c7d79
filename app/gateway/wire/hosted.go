package wire

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Zed's hosted service wraps a provider's request in an envelope, and streams that
// provider's events as lines of JSON. Where it says so in a header, each line is
// {"event": E} or {"status": S}.

// HostedPath is where the service takes requests for a model's reply.
const HostedPath = "/completions"

const statusHeader = "X-Zed-Server-Supports-Status-Messages"

// hostedDialects goes by the envelope's "provider".
var hostedDialects = map[string]Dialect{"anthropic": anthropic{}, "open_ai": responses{}, "x_ai": chat{}, "google": google{}}

// RouteHosted returns the endpoint for a request to [HostedPath].
func RouteHosted(body string) (Endpoint, bool) {
	dialect, known := hostedDialects[members(strings.TrimSpace(body)).get("provider").Str]
	return Endpoint{Dialect: dialect, streams: true, hosted: true}, known
}

// readEnvelope reads the request within an envelope, which stays around it byte for byte.
func (e Endpoint) readEnvelope(body string) (*Request, error) {
	var inner, thread string
	var start int
	skipChildren(body, skipAny(body, 0, " \t\r\n"), func(key string, from int) int {
		end := skipValue(body, from)
		switch value := body[from:max(from, end)]; key {
		case "provider_request":
			inner, start = value, from
		case "thread_id":
			thread = gjson.Parse(value).Str
		}
		return end
	})
	r, err := Endpoint{Dialect: e.Dialect, streams: true}.ReadRequest(inner)
	if err != nil {
		return nil, errors.New("its provider_request is not a JSON object")
	}
	r.Thread, r.before, r.after = cmp.Or(thread, r.Thread), body[:start], body[start+len(inner):]
	return r, nil
}

// Answering returns the endpoint for a reply with this header.
func (e Endpoint) Answering(header http.Header) Endpoint {
	e.statuses = e.hosted && len(header.Values(statusHeader)) > 0
	return e
}

// unwrap takes a line of a stream with statuses, and returns the event in it, if any.
func (s *Stream) unwrap(line string) (string, error) {
	root, err := parseStrictly(line)
	if err != nil {
		return "", err
	}
	parts := members(root.Raw)
	switch status := parts.get("status"); {
	case len(parts) == 1 && parts.get("event").IsObject():
		return parts["event"], nil
	case len(parts) != 1 || !status.Exists():
		return "", errors.New("it has a line that is neither an event nor a status")
	case status.Str == "stream_ended":
		s.ending = line
		return "", nil
	case status.Get("failed").Exists():
		s.translator.state().failed = true
	}
	return "", s.writeLine(line)
}

// end writes the status that closes a stream, which waits for any calls.
func (s *Stream) end() error {
	if s.ending == "" {
		return nil
	}
	return s.writeLine(s.ending)
}

func failedStatus(message string) string {
	return `{"status":{"failed":` + set(HostedErrorBody(message), "request_id", `"00000000-0000-0000-0000-000000000000"`) + `}}`
}

// HostedErrorBody is an error in the shape that Zed reads from its hosted service.
func HostedErrorBody(message string) string {
	return `{"code":"chaperone","message":` + quote(message) + `}`
}
