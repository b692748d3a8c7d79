package mask_test

import (
	"strings"
	"testing"

	"chaperone/engine/mask"
)

func TestFinder(t *testing.T) {
	finder := mask.NewFinder([]mask.Secret{{Value: `fake"pass\word/1`, Source: "A"}, {Value: "fakepony", Source: "B"}, {Value: "fakepony-and-more", Source: "C"}})
	line := strings.Repeat("FakeKey0", 8)
	begin, end := "-----BEGIN RSA "+"PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
	token := "ghp_" + strings.Repeat("fake0", 8)
	for text, want := range map[string]string{
		`a fake"pass\word/1 b`:                                                     "a [A] b",
		`{"p":"fake\"pass\\word/1"}`:                                               `{"p":"[A]"}`,
		"?p=fake%22pass%5Cword%2F1":                                                "?p=[A]",
		"\x1b[32mfakepony\x1b[0m fakeponytail \\nfakepony":                         "\x1b[32m[B]\x1b[0m fakeponytail \\n[B]",
		"fakepony-and-more":                                                        "[B]",
		"token=" + token + "\n":                                                    "token=[a token that starts with ghp_]\n",
		"AKIA" + "FAKEFAKEFAKE0000.":                                               "[a token that starts with AKIA].",
		begin + "\n" + line + "\n" + line + "\nab==\n" + end:                       begin + "\n[a private key]\n" + end,
		begin + `\n` + line + `\nab==\n` + end:                                     begin + `\n[a private key]\n` + end,
		"1\t" + begin + "\n2\t" + line + "\n3\t" + line:                            "1\t" + begin + "\n2\t[a private key]",
		begin + "\n" + line + "\nFakeKey0Fa\n(cut)":                                begin + "\n[a private key]\n(cut)",
		`{"kty":"EC","d":"` + line + `"}`:                                          `{"kty":"EC","d":"[a private key]"}`,
		`const begin = "` + begin + `"; const end = "` + end + `"`:                 "",
		"-----BEGIN CERTIFICATE-----\n" + line:                                     "",
		"gsk_render_node_get_bounds(task-0123456789abcdefgh); password = hunter22": "",
	} {
		if want == "" {
			want = text
		}
		if got := strings.ReplaceAll(mask.Replace(text, finder.Find(text)), mask.PlaceholderMark+": ", ""); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
	if !finder.In([]byte("log: fakepony")) || finder.In([]byte(token)) {
		t.Error("In goes by the values alone")
	}
}
