package reviewer

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/sjson"
)

// habits are the optional parts of a request. Servers differ in which they
// refuse, so a client starts with all of them and gives up those that are refused.
type habits struct {
	// format and effort index formats and efforts.
	format, effort int
	temperature    bool
	// templateSwitch turns thinking off in llama.cpp and vLLM.
	templateSwitch bool
	// newLimit sends max_completion_tokens in place of max_tokens.
	newLimit bool
	// cache asks for the provider's prompt cache.
	cache bool
	// path is "/v1" where an address without a path turned out to need it.
	path string
}

var (
	formats = []openai.ChatCompletionResponseFormatType{openai.ChatCompletionResponseFormatTypeJSONSchema, openai.ChatCompletionResponseFormatTypeJSONObject, ""}
	efforts = []string{openai.ReasoningEffortNone, openai.ReasoningEffortLow, ""}
)

// thinkingTokens leaves room for hosted models whose thinking cannot be turned off.
const thinkingTokens = 2048

func (c *Client) firstHabits() habits {
	provider, known := c.server.Provider()
	h := habits{temperature: true, templateSwitch: !known || c.server.Local(), newLimit: provider.ID == OpenAI}
	if c.server.dialect != chatAPI || c.server.connection != "" && c.server.Hosted() {
		h.templateSwitch = false
	}
	// Other servers of chat completions cache by themselves or not at all, and some refuse the parameter.
	h.cache = c.server.dialect != chatAPI || provider.ID == OpenAI || c.server.connection == OpenAI
	refused := func(request openai.ChatCompletionRequest) bool {
		request.Model = c.model
		return openai.NewReasoningValidator().Validate(request) != nil
	}
	if c.server.dialect == messagesAPI {
		h.effort = len(efforts) - 1 // it thinks only when asked to
	} else if c.alwaysThinks() || refused(openai.ChatCompletionRequest{ReasoningEffort: efforts[0]}) {
		h.effort++
	}
	h.newLimit = h.newLimit || refused(openai.ChatCompletionRequest{MaxTokens: 1, ReasoningEffort: efforts[h.effort]})
	h.temperature = !refused(openai.ChatCompletionRequest{Temperature: 0.5, ReasoningEffort: efforts[h.effort]})
	return h
}

// without gives up what the server complains of, or else the least needed of
// what is left. It returns h itself once there is nothing to give up.
func (h habits) without(refusal *statusError) habits {
	lastFormat, lastEffort := len(formats)-1, len(efforts)-1
	switch {
	case h.templateSwitch && refusal.mentions("chat_template_kwargs"):
		h.templateSwitch = false
	case h.cache && refusal.mentions("cache"):
		h.cache = false
	case h.format < lastFormat && refusal.mentions("tool_choice"): // before thinking, which such a refusal also names
		h.format++
	case h.effort < lastEffort && refusal.mentions("reasoning", "thinking"):
		h.effort++
	case h.temperature && refusal.mentions("temperature"):
		h.temperature = false
	case !h.newLimit && refusal.mentions("max_completion_tokens"):
		h.newLimit = true
	case h.format < lastFormat && refusal.mentions("response_format", "schema", "json_object", "grammar", "output_config", "text.format", "mime"):
		h.format++
	case h.templateSwitch || h.effort < lastEffort:
		h.templateSwitch, h.effort = false, lastEffort
	case h.format < lastFormat:
		h.format++
	default:
		h.temperature, h.cache = false, false
	}
	return h
}

// negotiate makes a request until the server accepts its form, and remembers the form that worked.
func (c *Client) negotiate(request func(habits) error) error {
	c.mu.Lock()
	h := c.habits
	c.mu.Unlock()
	for {
		err := request(h)
		if err == nil {
			c.mu.Lock()
			c.habits = h
			c.mu.Unlock()
			return nil
		}
		next := h
		refusal, refused := errors.AsType[*statusError](err)
		switch {
		case !refused:
		case refusal.status == http.StatusNotFound && c.server.base.Path == "" && c.latest == nil:
			next.path = "/v1"
		case refusal.cause() == ServerError && (refusal.status == http.StatusBadRequest || refusal.status == http.StatusUnprocessableEntity):
			next = h.without(refusal)
		}
		if next == h {
			return err
		}
		h = next
	}
}

func (c *Client) openAI(h habits) *openai.Client { return c.openAIWith(h, jsonObject{}) }

func (c *Client) openAIWith(h habits, extra jsonObject) *openai.Client {
	config := openai.DefaultConfig("")
	config.BaseURL = c.server.URL() + h.path
	if h.temperature {
		extra["temperature"] = 0
	}
	config.HTTPClient = extended{c.httpClient(), extra}
	return openai.NewClientWithConfig(config)
}

// extended adds the values that the library leaves out of a request.
type extended struct {
	openai.HTTPDoer
	extra jsonObject
}

func (z extended) Do(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPost {
		return z.HTTPDoer.Do(request)
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	for name, value := range z.extra {
		if body, err = sjson.SetBytes(body, name, value); err != nil {
			return nil, err
		}
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return z.HTTPDoer.Do(request)
}

func (c *Client) chatRequest(prompt Prompt, f form, h habits) openai.ChatCompletionRequest {
	request := openai.ChatCompletionRequest{
		Model: c.model,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: prompt.System},
			{Role: openai.ChatMessageRoleUser, Content: prompt.User},
		},
		ReasoningEffort: efforts[h.effort],
	}
	limit := c.replyRoom()
	if c.server.Hosted() || c.latest != nil {
		limit = thinkingTokens
	}
	if h.newLimit {
		request.MaxCompletionTokens = limit
	} else {
		request.MaxTokens = limit //nolint:staticcheck // most compatible servers know only this name
	}
	if h.templateSwitch {
		request.ChatTemplateKwargs = map[string]any{"enable_thinking": false}
	}
	if format := formats[h.format]; format != "" {
		request.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: format}
	}
	if h.format == 0 {
		request.ResponseFormat.JSONSchema = &openai.ChatCompletionResponseFormatJSONSchema{Name: f.name, Schema: f.schema(!c.server.Hosted() && c.server.dialect == chatAPI), Strict: true}
	}
	return request
}

func (c *Client) chatOpenAI(ctx context.Context, prompt Prompt, f form) (string, error) {
	var response openai.ChatCompletionResponse
	err := c.negotiate(func(h habits) (err error) {
		extra := jsonObject{}
		if h.cache {
			extra["prompt_cache_key"] = f.cacheKey()
		}
		response, err = c.openAIWith(h, extra).CreateChatCompletion(ctx, c.chatRequest(prompt, f, h))
		return err
	})
	if err == nil {
		c.Meter.add(response.Usage.TotalTokens)
	}
	switch {
	case errors.Is(err, io.EOF) && len(response.Header()) > 0, err == nil && len(response.Choices) == 0:
		return "", errEmptyReply
	case err != nil:
		return "", err
	}
	choice := response.Choices[0]
	switch {
	case choice.FinishReason == openai.FinishReasonLength:
		return "", errCutReply
	case choice.FinishReason == openai.FinishReasonContentFilter, choice.Message.Refusal != "":
		return "", errDeclined
	}
	reply := choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		reply += part.Text
	}
	return reply, nil
}

func (c *Client) listOpenAI(ctx context.Context) (models []Model, err error) {
	var list openai.ModelsList
	err = c.negotiate(func(h habits) (err error) {
		list, err = c.openAI(h).ListModels(ctx)
		return err
	})
	if err == nil && len(list.Models) > 0 && list.Models[0].OwnedBy == "llamacpp" {
		// It shows its list to anyone, so only another page tells whether it needs a key.
		_, probe := c.exchange(ctx, http.MethodGet, strings.TrimSuffix(c.server.URL(), "/v1")+"/props", nil)
		if refusal, ok := errors.AsType[*statusError](probe); ok && refusal.cause() == BadKey {
			return nil, probe
		}
	}
	for _, m := range list.Models {
		models = append(models, Model{Name: strings.TrimPrefix(m.ID, "models/")}) // Google's prefix
	}
	return models, err
}
