package reviewer

import "testing"

func TestLocate(t *testing.T) {
	for _, row := range []struct{ provider, address, protocol, want string }{
		{"", "", Ollama, "http://127.0.0.1:11434"},
		{"ollama", " localhost:11434/ ", Ollama, "http://localhost:11434"},
		{"ollama", "http://box:11434/v1", Ollama, "http://box:11434"},
		{"", "http://box:8000/v1", OpenAI, "http://box:8000/v1"},
		{"openai", "", OpenAI, "https://api.openai.com/v1"},
		{"openai", "llm.example/v2/chat/completions", OpenAI, "https://llm.example/v2"},
		{"anthropic", "https://proxy.example/a", OpenAI, "https://proxy.example/a/v1"},
		{"google", "", OpenAI, "https://generativelanguage.googleapis.com/v1beta/openai"},
		{"open_router", "", OpenAI, "https://openrouter.ai/api/v1"},
		{"google", "https://box/v1beta", OpenAI, "https://box/v1beta/openai"},
		{"lmstudio", "http://box:1234/api/v0", OpenAI, "http://box:1234/v1"},

		// The addresses in Zed's own defaults.
		{"openai", "https://api.anthropic.com", OpenAI, "https://api.anthropic.com/v1"},
		{"openai", "https://generativelanguage.googleapis.com", OpenAI, "https://generativelanguage.googleapis.com/v1beta/openai"},
		{"openai", "http://localhost:1234/api/v0", OpenAI, "http://localhost:1234/v1"},
		{"openai", "https://opencode.ai/zen", OpenAI, "https://opencode.ai/zen/v1"},
		{"openai", "https://OpenRouter.ai/api/v1/", OpenAI, "https://openrouter.ai/api/v1"},
	} {
		server, err := Locate(row.provider, row.address)
		if err != nil || server.URL() != row.want || server.Protocol() != row.protocol {
			t.Errorf("%+v gave %v, %v", row, server.base, err)
		}
	}
	for _, row := range [][2]string{{"olama", ""}, {"openai", "ftp://box"}, {"openai", "http://"}, {"openai", "https://me:pw@box"}, {"openai", "https://box?key=abc"}} {
		if _, err := Locate(row[0], row[1]); CauseOf(err) != Unset {
			t.Errorf("%q gave %v", row, err)
		}
	}
}

func TestOnlyTheRealAddressIsAKnownProvider(t *testing.T) {
	for address, want := range map[string]struct {
		id    string
		local bool
	}{
		"https://api.openai.com/v1":         {"openai", false},
		"http://api.openai.com/v1":          {"", false},
		"https://api.openai.com.example/v1": {"", false},
		"https://api.openai.co":             {"", false},
		"http://[::1]:1234/v1":              {"lmstudio", true},
		"http://localhost:123":              {"", true},
		"http://localhost.example:1234":     {"", false},
	} {
		server, _ := Locate(OpenAI, address)
		if provider, _ := server.Provider(); provider.ID != want.id || server.Local() != want.local {
			t.Errorf("%s is %q, local %v", address, provider.ID, server.Local())
		}
	}
}
