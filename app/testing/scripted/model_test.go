package scripted_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	ollama "github.com/ollama/ollama/api"
	openai "github.com/sashabaranov/go-openai"

	"chaperone/app/testing/scripted"
)

func TestOpenAIClientReadsAPlannedCall(t *testing.T) {
	call := scripted.Use("terminal", map[string]string{"command": "echo é > out"})
	server := httptest.NewServer(scripted.NewModel(scripted.Plan(map[string][]scripted.Reply{"greet": {{Calls: []scripted.Call{call}}}})))
	defer server.Close()
	config := openai.DefaultConfig("key")
	config.BaseURL = server.URL + "/v1"
	stream, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(context.Background(), openai.ChatCompletionRequest{
		Model:    scripted.ModelName,
		Messages: []openai.ChatCompletionMessage{{Role: "user", Content: "please greet"}},
		Tools:    []openai.Tool{{Type: "function", Function: &openai.FunctionDefinition{Name: "terminal"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	got := ""
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		for _, choice := range chunk.Choices {
			for _, delta := range choice.Delta.ToolCalls {
				got += delta.Function.Name + delta.Function.Arguments
			}
		}
	}
	if want := call.Name + call.Input; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOllamaClientReadsAVerdict(t *testing.T) {
	server := httptest.NewServer(scripted.NewReviewer(func(prompt string) (string, string) { return "deny", strings.TrimSpace(prompt) }))
	defer server.Close()
	base, _ := url.Parse(server.URL)
	request := &ollama.ChatRequest{Model: scripted.ModelName, Messages: []ollama.Message{{Role: "system", Content: "Judge."}, {Role: "user", Content: "git push"}}}
	got := ""
	err := ollama.NewClient(base, http.DefaultClient).Chat(context.Background(), request, func(r ollama.ChatResponse) error {
		got += r.Message.Content
		return nil
	})
	if want := `{"decision":"deny","reason":"git push"}`; err != nil || got != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}
