package scripted

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

// HostedProviders gives the name that Zed's hosted service has for each dialect that
// it speaks. The service lists one model for each, under that same name.
var HostedProviders = map[Dialect]string{Anthropic: "anthropic", Responses: "open_ai", Chat: "x_ai", Google: "google"}

// AccountToken is what signing in gives. With it the service gives [Key], for models.
const AccountToken = "account-test-0123456789"

// statusHeader marks a stream whose lines are events and statuses, and endingHeader a client that awaits "stream_ended".
const (
	statusHeader = "X-Zed-Server-Supports-Status-Messages"
	endingHeader = "X-Zed-Client-Supports-Stream-Ended-Request-Completion-Status"
)

// Hosted stands in for the servers behind Zed's server_url: it signs anyone in, and answers from a [Model].
type Hosted struct {
	// Bare leaves statuses out of its streams.
	Bare bool

	model *Model
	mux   *http.ServeMux

	mu     sync.Mutex
	visits []Visit
}

// Visit is a request of any kind.
type Visit struct {
	URL    *url.URL
	Header http.Header
}

// NewHosted returns the service. It must be served at the root of its address.
func NewHosted(model *Model) *Hosted {
	h := &Hosted{model: model, mux: http.NewServeMux()}
	answer := func(value object) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, value) }
	}
	h.mux.HandleFunc("GET /native_app_signin", signIn)
	h.mux.HandleFunc("GET /native_app_signin_succeeded", answer(object{}))
	h.mux.HandleFunc("GET /client/users/me", needs(AccountToken, answer(account)))
	h.mux.HandleFunc("GET /client/users/connect", needs(AccountToken, echo))
	h.mux.HandleFunc("POST /client/llm_tokens", needs(AccountToken, answer(object{"token": Key})))
	h.mux.HandleFunc("GET /models", needs(Key, answer(hostedModels())))
	h.mux.HandleFunc("POST /completions", needs(Key, h.complete))
	h.mux.HandleFunc("GET /extensions", answer(object{"data": []object{}}))
	return h
}

// Visits returns the requests so far, oldest first.
func (h *Hosted) Visits() []Visit {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.visits)
}

func (h *Hosted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	h.visits = append(h.visits, Visit{r.URL, r.Header})
	h.mu.Unlock()
	h.mux.ServeHTTP(w, r)
}

func needs(token string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.Header.Get("Authorization"), " "+token) {
			w.Header().Set("X-Zed-Expired-Token", "true")
			writeJSON(w, http.StatusUnauthorized, object{"code": "unauthorized", "message": "the token is wrong"})
			return
		}
		next(w, r)
	}
}

// signIn sends the browser back to Zed, with a token that only that Zed can read.
func signIn(w http.ResponseWriter, r *http.Request) {
	encoded, _ := base64.URLEncoding.DecodeString(r.FormValue("native_app_public_key"))
	key, err := x509.ParsePKCS1PublicKey(encoded)
	var token []byte
	if err == nil {
		token, err = rsa.EncryptOAEP(sha256.New(), rand.Reader, key, []byte(AccountToken), nil)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	query := url.Values{"user_id": {"1"}, "access_token": {base64.URLEncoding.EncodeToString(token)}}
	http.Redirect(w, r, "http://127.0.0.1:"+r.FormValue("native_app_port")+"/?"+query.Encode(), http.StatusFound)
}

func echo(w http.ResponseWriter, r *http.Request) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	for {
		kind, message, err := socket.ReadMessage()
		if err != nil || socket.WriteMessage(kind, message) != nil {
			return
		}
	}
}

// account has the fields of Zed 0.226 and of 1.13.
var account = object{
	"user": object{
		"id": 1, "id_v2": "1", "legacy_user_id": 1, "metrics_id": "1", "username": "tester", "github_login": "tester", "avatar_url": "",
		"is_staff": false, "accepted_tos_at": created, "has_connected_to_collab_once": false,
	},
	"feature_flags": []string{},
	"organizations": []object{{"id": "1", "name": "tester", "is_personal": true}}, "default_organization_id": "1",
	"plans_by_organization": object{"1": "zed_pro"},
	"plan": object{
		"plan": "zed_pro", "plan_v2": "zed_pro", "plan_v3": "zed_pro", "subscription_period": object{"started_at": created, "ended_at": "2099-01-01T00:00:00Z"},
		"usage":                object{"model_requests": object{"used": 0, "limit": "unlimited"}, "edit_predictions": object{"used": 0, "limit": "unlimited"}},
		"is_account_too_young": false, "has_overdue_invoices": false, "is_usage_based_billing_enabled": false,
	},
}

func hostedModels() object {
	var models []object
	for _, name := range HostedProviders {
		models = append(models, object{
			"provider": name, "id": name, "display_name": "Scripted " + name, "max_token_count": 200000, "max_output_tokens": 8192,
			"supports_tools": true, "supports_images": false, "supports_thinking": false, "supports_max_mode": false, "supported_effort_levels": []object{},
		})
	}
	first := HostedProviders[Anthropic]
	return object{"models": models, "default_model": first, "default_fast_model": first, "recommended_models": []string{first}}
}

func (h *Hosted) complete(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // half a body names no provider
	var dialect Dialect
	for d, name := range HostedProviders {
		if name == gjson.GetBytes(body, "provider").Str {
			dialect = d
		}
	}
	if dialect == "" || !gjson.ValidBytes(body) {
		writeJSON(w, http.StatusBadRequest, object{"code": "bad_request", "message": "the envelope cannot be read"})
		return
	}
	request := parseRequest(dialect, r, []byte(gjson.GetBytes(body, "provider_request").Raw))
	request.Body, request.Stream = body, true
	reply := h.model.answer(request)
	if reply.Status != 0 {
		writeJSON(w, reply.Status, object{"code": "upstream_http_error", "message": reply.Text})
		return
	}
	if !h.Bare {
		w.Header().Set(statusHeader, "true")
	}
	send := func(key, value string) {
		if !h.Bare {
			value = `{"` + key + `":` + value + `}`
		} else if key == "status" {
			return
		}
		_, _ = io.WriteString(w, value+"\n")
		_ = http.NewResponseController(w).Flush()
	}
	sendEvents := func(events []string) {
		for _, event := range events {
			if _, payload, _ := strings.Cut(event, "data: "); strings.HasPrefix(payload, "{") {
				send("event", strings.TrimSpace(payload))
			}
		}
	}
	events, ending := formats[dialect].stream(reply)
	send("status", `{"queued":{"position":1}}`)
	send("status", `"started"`)
	sendEvents(events)
	if reply.Cut {
		send("status", `{"failed":{"code":"upstream_http_529","message":"The model is overloaded.","request_id":"00000000-0000-0000-0000-000000000001"}}`)
	} else {
		sendEvents(ending)
	}
	if r.Header.Get(endingHeader) != "" {
		send("status", `"stream_ended"`)
	}
}
