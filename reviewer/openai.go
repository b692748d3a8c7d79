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
	refused := func(request openai.ChatCompletionRequest) bool {
		request.Model = c.model
		return openai.NewReasoningValidator().Validate(request) != nil
	}
	if refused(openai.ChatCompletionRequest{ReasoningEffort: efforts[0]}) {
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
	case h.effort < lastEffort && refusal.mentions("reasoning", "thinking"):
		h.effort++
	case h.temperature && refusal.mentions("temperature"):
		h.temperature = false
	case !h.newLimit && refusal.mentions("max_completion_tokens"):
		h.newLimit = true
	case h.format < lastFormat && refusal.mentions("response_format", "schema", "json_object", "grammar"):
		h.format++
	case h.templateSwitch || h.effort < lastEffort:
		h.templateSwitch, h.effort = false, lastEffort
	case h.format < lastFormat:
		h.format++
	default:
		h.temperature = false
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
		case refusal.status == http.StatusNotFound && c.server.base.Path == "":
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

func (c *Client) openAI(h habits) *openai.Client {
	config := openai.DefaultConfig("")
	config.BaseURL = c.server.URL() + h.path
	config.HTTPClient = c.httpClient()
	if h.temperature {
		config.HTTPClient = zeroTemperature{config.HTTPClient}
	}
	return openai.NewClientWithConfig(config)
}

// zeroTemperature adds the one value that the library leaves out of a request.
type zeroTemperature struct{ openai.HTTPDoer }

func (z zeroTemperature) Do(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodPost {
		return z.HTTPDoer.Do(request)
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	if body, err = sjson.SetBytes(body, "temperature", 0); err != nil {
		return nil, err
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
	limit := replyTokens
	if c.server.Hosted() {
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
		request.ResponseFormat.JSONSchema = &openai.ChatCompletionResponseFormatJSONSchema{Name: f.name, Schema: f.schema(!c.server.Hosted()), Strict: true}
	}
	return request
}

func (c *Client) chatOpenAI(ctx context.Context, prompt Prompt, f form) (string, error) {
	var response openai.ChatCompletionResponse
	err := c.negotiate(func(h habits) (err error) {
		response, err = c.openAI(h).CreateChatCompletion(ctx, c.chatRequest(prompt, f, h))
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
		return "", &Failure{BadReply, "the reviewer declined to judge the call"}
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
	for _, m := range list.Models {
		models = append(models, Model{Name: strings.TrimPrefix(m.ID, "models/")}) // Google's prefix
	}
	return models, err
}
