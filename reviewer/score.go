package reviewer

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/sashabaranov/go-openai"
)

// ErrNoScore is the failure of a server that gives no log-probabilities, and of a
// model that does not start its reply with Yes or No, as one that must think first.
var ErrNoScore = &Failure{BadReply, "the reviewer's reply had no score"}

// HighestScore is above every score.
const HighestScore = 25

// candidates is how many first tokens are asked for. Servers give no more.
const candidates = 20

// MayScore reports whether it is worth trying [Client.Score]. Hosted models are large enough to write a verdict.
func (s Server) MayScore() bool { return !s.Hosted() }

// ScoringPrompt gives exactly what [Client.Score] would be sent for the case.
func (c *Client) ScoringPrompt(of Case) (Prompt, error) { return newScoringPrompt(of, c.budget()) }

// Score gives the log-odds that the model's reply to a [Client.ScoringPrompt] starts with Yes and not with No.
func (c *Client) Score(ctx context.Context, prompt Prompt) (float64, error) {
	if err := c.permit(prompt); err != nil {
		return 0, err
	}
	firstTokens := c.firstTokensOpenAI
	if c.server.native() {
		firstTokens = c.firstTokensOllama
	} else if c.server.dialect != chatAPI {
		return 0, ErrNoScore
	}
	first, err := whileBusy(ctx, func() ([]api.TokenLogprob, error) { return firstTokens(ctx, scoringTurns(prompt)) })
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.cause() == ServerError &&
		(refusal.status == http.StatusBadRequest || refusal.status == http.StatusUnprocessableEntity || refusal.mentions("logprobs")) {
		return 0, ErrNoScore
	}
	if err != nil {
		return 0, c.explain(ctx, err)
	}
	return logOdds(first)
}

// logOdds adds up the spellings of each answer. One that is not listed gets the most that it could have.
func logOdds(first []api.TokenLogprob) (float64, error) {
	var yes, no, listed float64
	least := 1.0
	for _, token := range first {
		p := math.Exp(min(token.Logprob, 0))
		listed, least = listed+p, min(least, p)
		switch strings.ToLower(strings.Trim(token.Token, " \n▁Ġ")) {
		case "yes":
			yes += p
		case "no":
			no += p
		}
	}
	if yes+no < 0.5 {
		return 0, ErrNoScore
	}
	unlisted := max(min(least, 1-listed), 1e-9)
	return math.Log(min(max(yes, unlisted), 1) / max(no, unlisted)), nil
}

func (c *Client) firstTokensOllama(ctx context.Context, turns []api.Message) ([]api.TokenLogprob, error) {
	request := c.ollamaRequest(turns)
	request.Logprobs, request.TopLogprobs, request.Options["num_predict"] = true, candidates, 1
	reply, err := c.postOllama(ctx, request)
	return reply.first, err
}

func (c *Client) firstTokensOpenAI(ctx context.Context, turns []api.Message) (first []api.TokenLogprob, err error) {
	var response openai.ChatCompletionResponse
	err = c.negotiate(func(h habits) (err error) {
		request := c.chatRequest(Prompt{}, verdictForm, h)
		request.Messages, request.ResponseFormat, request.LogProbs, request.TopLogProbs = nil, nil, true, candidates
		request.MaxCompletionTokens = min(request.MaxCompletionTokens, 1)
		request.MaxTokens = min(request.MaxTokens, 1) //nolint:staticcheck // most compatible servers know only this name
		for _, turn := range turns {
			request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: turn.Role, Content: turn.Content})
		}
		if openai.NewReasoningValidator().Validate(request) != nil {
			return ErrNoScore
		}
		response, err = c.openAI(h).CreateChatCompletion(ctx, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.Meter.add(response.Usage.TotalTokens)
	if len(response.Choices) == 0 || response.Choices[0].LogProbs == nil || len(response.Choices[0].LogProbs.Content) == 0 {
		return nil, nil
	}
	for _, token := range response.Choices[0].LogProbs.Content[0].TopLogProbs {
		first = append(first, api.TokenLogprob{Token: token.Token, Logprob: token.LogProb})
	}
	return first, nil
}
