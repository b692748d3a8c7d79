package reviewer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/engine/mask"
)

// Cause is a class of reasons for which there is no verdict.
type Cause string

// The causes.
const (
	Unset       Cause = "unset"       // no reviewer is chosen, or its settings cannot work
	Waiting     Cause = "waiting"     // a connection's credentials have not arrived, which is no fault
	TooLong     Cause = "too-long"    // the case does not fit the model
	Unreachable Cause = "unreachable" // nothing answers at the address
	Timeout     Cause = "timeout"
	BadKey      Cause = "key"
	Quota       Cause = "quota"
	NoModel     Cause = "no-model"
	ServerError Cause = "server"
	BadReply    Cause = "reply" // empty, cut short or not a verdict
)

// Failure says why there is no verdict, in words for the user. It never holds a key.
type Failure struct {
	Cause   Cause
	Message string
}

func (f *Failure) Error() string { return f.Message }

// CauseOf gives the cause of a [*Failure], and "" for any other error.
func CauseOf(err error) Cause {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Cause
	}
	return ""
}

var (
	// ErrNoReviewer is the failure when no model is chosen.
	ErrNoReviewer = &Failure{Unset, "no reviewer is set up"}

	errCallTooLong  = &Failure{TooLong, "the call is too long for the reviewer to read whole"}
	errWordsTooLong = &Failure{TooLong, "the call and your instructions in this thread are too long for the reviewer to read whole; a new thread starts afresh"}
	errEmptyReply   = &Failure{BadReply, "the reviewer's reply was empty"}
	errCutReply     = &Failure{BadReply, "the reviewer's reply was cut short"}
	errMalformed    = &Failure{BadReply, "the reviewer's reply was not a verdict"}
)

// statusError is an HTTP error from either kind of server.
type statusError struct {
	status  int
	message string
	// retry and wait are the server's advice on trying again, if it gave any.
	retry *bool
	wait  *time.Duration
}

func newStatusError(status int, body []byte) *statusError {
	e := &statusError{status: status, message: string(body)}
	for _, field := range gjson.GetManyBytes(body, "error.message", "0.error.message", "error", "message", "detail") {
		if field.Type == gjson.String {
			e.message = field.Str
			break
		}
	}
	// Zed's hosted service passes a provider's refusal on in these two fields.
	if upstream := gjson.GetBytes(body, "upstream_status").Int(); upstream >= http.StatusBadRequest {
		e.status = int(upstream)
	}
	if after := gjson.GetBytes(body, "retry_after"); after.Type == gjson.Number {
		e.waitSeconds(after.Num)
	}
	if gjson.GetBytes(body, "error.code").Str == "insufficient_quota" { // OpenAI's 429 for an empty account
		e.retry = new(false)
	}
	return e
}

func (e *statusError) Error() string { return e.message }

func (e *statusError) mentions(words ...string) bool {
	message := strings.ToLower(e.message)
	for _, word := range words {
		if strings.Contains(message, word) {
			return true
		}
	}
	return false
}

func (e *statusError) cause() Cause {
	switch {
	case e.status == http.StatusUnauthorized, e.status == http.StatusForbidden, e.mentions("api key", "api_key"):
		return BadKey
	case e.status == http.StatusTooManyRequests, e.status == http.StatusPaymentRequired, e.mentions("quota", "credit balance"):
		return Quota
	case e.status == http.StatusRequestEntityTooLarge, e.mentions("context length", "context size", "context window", "too long"):
		return TooLong
	case e.status == http.StatusNotFound:
		return NoModel
	}
	return ServerError
}

// explain turns an error of a client library into a [*Failure]. A cancelled
// context stays what it is, as nothing went wrong with the reviewer.
func (c *Client) explain(ctx context.Context, err error) error {
	host := c.server.base.Host
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure // without the address that an HTTP client wraps it in
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return context.Canceled
	}
	if ctx.Err() != nil {
		return &Failure{Timeout, "the reviewer at " + host + " did not answer in time"}
	}
	failed, answered := errors.AsType[*statusError](err)
	if lost, ok := errors.AsType[*url.Error](err); ok && !answered {
		why := lost.Err
		if op, ok := errors.AsType[*net.OpError](why); ok {
			why = op.Err
		}
		return &Failure{Unreachable, fmt.Sprintf("the reviewer at %s cannot be reached (%s)", host, c.detail(why.Error()))}
	}
	if !answered {
		return &Failure{BadReply, fmt.Sprintf("the reply from %s could not be read (%s)", host, c.detail(err.Error()))}
	}
	cause, what := failed.cause(), "reported an error"
	switch cause {
	case BadKey:
		what = "did not accept the API key"
		if c.latest != nil {
			what = "did not accept the key of Zed's latest request"
		} else if c.key == "" {
			what = "needs an API key"
		}
	case Quota:
		what = "is over its quota or rate limit"
	case TooLong:
		what = "cannot read a call this long"
	case NoModel:
		what = fmt.Sprintf("does not have the model %q", c.model)
		if c.model == "" {
			what = "does not answer at this address"
		}
	}
	said := strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", failed.status, c.detail(failed.message)), ": ")
	return &Failure{cause, fmt.Sprintf("the reviewer at %s %s (%s)", host, what, said)}
}

// detail makes a server's own words fit to show. Some repeat the key that they refuse.
func (c *Client) detail(message string) string {
	if strings.HasPrefix(strings.TrimSpace(message), "<") {
		return "a web page"
	}
	if c.latest != nil {
		if loan, err := c.latest(); err == nil {
			message = without(message, loan.secrets())
		}
	}
	return tidy(without(message, []string{c.key}), 200)
}

func without(message string, secrets []string) string {
	for _, secret := range secrets {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, mask.Hidden)
		}
	}
	return message
}
