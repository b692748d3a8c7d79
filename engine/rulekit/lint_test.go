package rulekit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"chaperone/engine/zedrules"
)

func rules(patterns ...string) (all []zedrules.Rule) {
	for _, p := range patterns {
		all = append(all, zedrules.Rule{Pattern: p})
	}
	return all
}

func emptyLayers() Layers {
	return Layers{{Name: "user", Reader: ByZed, Active: true}, {Name: "policy", Reader: ByChaperone, Active: true}}
}

func userRules(tool string, t zedrules.ToolRules) Layers {
	layers := emptyLayers()
	layers[0].Permissions.Tools = map[string]zedrules.ToolRules{tool: t}
	return layers
}

func TestLintOfOneRule(t *testing.T) {
	for _, c := range []struct {
		tool    string
		list    zedrules.List
		pattern string
		fault   Fault
		// mended holds the patterns after the first mend, and hit a call that they then decide.
		mended, hit string
	}{
		{"edit_file", deny, "*.env", Invalid, `\.env$`, "shop/a.env"},
		{"edit_file", deny, "**/secrets/*.json", Invalid, `(^|/)secrets/[^/]*\.json$`, "shop/secrets/a.json"},
		{"terminal", deny, `find .* {}`, Invalid, `find .* \{}`, "find . -exec x {} +"},
		{"terminal", deny, `^[\w-.]+ purge`, Invalid, `^[\w\-.]+ purge`, "a-b purge"},
		{"terminal", deny, `^rm(?! -i)`, Invalid, "", ""},
		{"terminal", deny, "", Invalid, "", ""},

		{"terminal", deny, `curl.*\|\s*(ba)?sh`, NeverMatches, `^(ba)?sh` + readsInput, "curl x | bash -s -- a"},
		{"terminal", confirm, `make && deploy`, NeverMatches, `^deploy(\s|$)`, "make && deploy"},
		{"terminal", allow, `^cd web && mytool$`, NeverMatches, `^cd web$ ^mytool$`, "cd web && mytool"},
		{"terminal", deny, `echo.*>\s*/etc/`, NeverMatches, `^\d*&?>[>|]? /etc/`, "echo x >>/etc/hosts"},
		{"terminal", deny, `^\> out`, NeverMatches, `^> out`, "ls > out"},
		{"terminal", deny, `^echo $HOME`, NeverMatches, `^echo \$HOME`, "echo '$HOME'"},
		{"terminal", deny, `-m "wip"`, NeverMatches, `-m wip`, `git commit -m "wip"`},
		{"edit_file", deny, `db/*.sql`, NeverMatches, `(^|/)db/[^/]*\.sql$`, "shop/db/init.sql"},
		{"edit_file", deny, `^src/`, NeverMatches, `(^|/)src/`, "shop/src/a"},
		{"edit_file", deny, `^\.env`, NeverMatches, `(^|/)\.env`, "shop/.env"},
		{"delete_path", allow, `^tmp/`, NeverMatches, inProject + "tmp/", "shop/tmp/a"},
		{"fetch", deny, `^example\.com`, NeverMatches, anySite + `example\.com` + anyHostEnd, "https://example.com/a"},
		{"mcp:db:query", deny, "DROP", NeverMatches, "", ""},

		{"terminal", allow, `.*`, TooBroad, "", ""},
		{"terminal", allow, `^git\b`, TooBroad, ordinary["git"], "git status"},
		{"terminal", allow, `^python3?\b`, TooBroad, "", ""},
		{"terminal", allow, `cargo test`, TooBroad, `^cargo\s+test(\s|$)`, "cargo test"},
		{"terminal", allow, `git status|git diff`, TooBroad, `^git\s+status(\s|$) ^git\s+diff(\s|$)`, "git diff"},
		{"fetch", allow, `github.com`, TooBroad, site + `github\.com` + hostEnd, "https://github.com/a"},
		{"terminal", allow, `^ls`, TooBroad, `^ls(\s|$)`, "ls -l"},
		{"fetch", allow, `^https?://docs\.rs`, TooBroad, site + `docs\.rs` + hostEnd, "https://docs.rs/a"},
		{"fetch", allow, `docs\.rs`, TooBroad, site + `docs\.rs` + hostEnd, "https://docs.rs/a"},

		{"bash", deny, `^sudo\b`, IgnoredByZed, `^sudo\b`, ""},
		{"mcp:db:*", deny, `^`, IgnoredByZed, "", ""},
		{"read_file", deny, `\.csv$`, IgnoredByZed, "", ""},

		{"terminal", allow, `^cargo\s+test(\s|$)`, "", "", ""},
		{"terminal", deny, `^(rm|shred)\b|mkfs`, "", "", ""},
		{"terminal", deny, `>\s*/etc/`, "", "", ""},
		{"terminal", deny, `DROP\s+TABLE.*;`, "", "", ""},
		{"edit_file", deny, `src/**`, "", "", ""},
		{"edit_file", deny, `^shop/`, "", "", ""},
		{"edit_file", deny, `^other-project/src/`, "", "", ""},
		{"edit_file", deny, `^/etc/`, "", "", ""},
		{"fetch", deny, `^http://`, "", "", ""},
	} {
		s := Setting{Layers: emptyLayers().Apply(Add("user", c.tool, c.list, zedrules.Rule{Pattern: c.pattern})), Mode: mode("auto"), Projects: []string{"shop"}}
		findings := Lint(s)
		if c.fault == "" && len(findings) == 0 {
			continue
		}
		if len(findings) != 1 || findings[0].Fault != c.fault {
			t.Errorf("%q: got %+v, want %q", c.pattern, findings, c.fault)
			continue
		}
		s.Layers = s.Layers.Apply(findings[0].Fixes[0].Edits...)
		var mended []string
		for _, tool := range s.Layers[0].Permissions.Tools {
			for _, rule := range tool.Rules(c.list) {
				mended = append(mended, rule.Pattern)
			}
		}
		if got, left := strings.Join(mended, " "), Lint(s); got != c.mended || len(left) > 0 {
			t.Errorf("%q is mended to %q, want %q; left: %+v", c.pattern, got, c.mended, left)
		}
		if v := zedrules.Compile(s.Layers.Merged(ByZed)).Decide(c.tool, []string{c.hit}); c.hit != "" && v.List != c.list {
			t.Errorf("%q, mended, does not decide %q", c.pattern, c.hit)
		}
	}
}

func summary(findings []Finding) string {
	var all []string
	for _, f := range findings {
		line := fmt.Sprint(f.Fault, " ", f.Layer, " ", f.Tool)
		if f.Rule != nil {
			line += " " + f.Rule.Pattern
		}
		all = append(all, strings.TrimSpace(line))
	}
	return strings.Join(all, "; ")
}

func TestLintAcrossRulesAndLayers(t *testing.T) {
	add := func(layer string, list zedrules.List, pattern string) Edit {
		return Add(layer, "terminal", list, zedrules.Rule{Pattern: pattern})
	}
	for _, c := range []struct {
		mode  string
		edits []Edit
		want  string
	}{
		{"auto", []Edit{add("user", allow, `^mytool\s+a\b`), add("user", confirm, `mytool`)}, `shadowed user terminal ^mytool\s+a\b`},
		{"auto", []Edit{add("user", confirm, `^mytool\s+a\b`), add("user", allow, `^mytool\b`)}, ""},
		{"auto", []Edit{add("user", deny, `^a\b`), add("user", deny, `^(a)\b`)}, `shadowed user terminal ^(a)\b`},
		{"auto", []Edit{add("user", deny, `^a\b`), add("user", deny, `^(a|b)\b`)}, `shadowed user terminal ^a\b`},
		{"auto", []Edit{add("user", deny, `^a\b`), add("policy", deny, `^(a|b)\b`)}, ""},
		{"auto", []Edit{{Layer: "user", Default: zedrules.Allow}}, "too-broad user"},
		{"default", []Edit{{Layer: "user", Tool: "fetch", Default: zedrules.Allow}}, "no-effect user fetch"},
		{"plan", []Edit{add("user", allow, `^mytool\b`)}, `no-effect user terminal ^mytool\b`},
		{"bypass", []Edit{add("user", allow, `^mytool\b`)}, `no-effect user terminal ^mytool\b`},
		{"default", []Edit{add("user", allow, `^mytool\b`)}, ""},
	} {
		if got := summary(Lint(Setting{Layers: emptyLayers().Apply(c.edits...), Mode: mode(c.mode)})); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}

	loosening := zedrules.Permissions{Tools: map[string]zedrules.ToolRules{"terminal": {AlwaysAllow: rules("^a$")}}}
	findings := Lint(Setting{Layers: Layers{{"windows", ByZed, false, loosening}, {"project", ByProject, true, loosening}}, Mode: mode("auto")})
	if got, want := summary(findings), "ignored-by-zed windows terminal ^a$; ignored-by-zed project terminal ^a$"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestConflicts(t *testing.T) {
	layers := userRules("terminal", zedrules.ToolRules{AlwaysAllow: rules(`^git\b`, `^mytool a$`), AlwaysConfirm: rules(`^deploy\b`, `^git push`), AlwaysDeny: rules("^sudo")})
	layers = layers.Apply(Edit{Layer: "user", Default: zedrules.Allow}, Edit{Layer: "user", Tool: "delete_path", Default: zedrules.Confirm})
	findings := Conflicts(Setting{Layers: layers, Mode: mode("auto")})
	want := `too-broad user; stops-auto user delete_path; stops-auto user terminal ^deploy\b; stops-auto user terminal ^git push; too-broad user terminal ^git\b`
	if got := summary(findings); got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
	for i, f := range findings {
		// Without the rule for git push, Zed alone would let the allow rule for git run it.
		if hasMend := len(f.Fixes) > 0; hasMend == (i == 3) {
			t.Errorf("%s has the mends %+v", f.Title, f.Fixes)
		}
	}
}

func TestNoMendOfAConflictLoosensZedAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	modes := []zedrules.Mode{zedrules.Allow, zedrules.Confirm, zedrules.Deny}
	patterns := []string{".*", `^git\b`, "^git push", "^git", "status", `^ls`, `^deploy$`, `docs\.rs`, `^https?://docs\.rs`, "(", `a \| b`}
	texts := []string{"git status", "git push", "ls", "lsblk", "deploy", "echo $X", "https://docs.rs/a", "https://docs.rs.x/", "a", ""}
	tools := []string{"terminal", "fetch", "delete_path", "mcp:a:b"}
	mends := 0
	for range 600 {
		layers := append(Layers{{Name: "global", Reader: ByZed, Active: true}}, emptyLayers()...)
		for range 1 + random.IntN(6) {
			layer, tool := layers[random.IntN(2)].Name, tools[random.IntN(len(tools))]
			switch random.IntN(4) {
			case 0:
				layers = layers.Apply(Edit{Layer: layer, Default: modes[random.IntN(3)]})
			case 1:
				layers = layers.Apply(Edit{Layer: layer, Tool: tool, Default: modes[random.IntN(3)]})
			default:
				layers = layers.Apply(Add(layer, tool, zedrules.Lists[random.IntN(3)], zedrules.Rule{Pattern: patterns[random.IntN(len(patterns))]}))
			}
		}
		before := zedrules.Compile(layers.Merged(ByZed))
		for _, f := range Conflicts(Setting{Layers: layers, Mode: mode([]string{"auto", "default"}[random.IntN(2)])}) {
			for _, mend := range f.Fixes {
				mends++
				after := zedrules.Compile(layers.Apply(mend.Edits...).Merged(ByZed))
				for _, tool := range tools {
					for _, text := range texts {
						was, is := before.Decide(tool, []string{text}).Mode, after.Decide(tool, []string{text}).Mode
						if slices.Index(modes, is) < slices.Index(modes, was) {
							t.Fatalf("%q on %q turns %s %q from %s to %s in %+v", mend.Label, f.Title, tool, text, was, is, layers)
						}
					}
				}
			}
		}
	}
	if mends < 300 {
		t.Errorf("only %d mends were tried", mends)
	}
}

func TestNet(t *testing.T) {
	layers := userRules("terminal", zedrules.ToolRules{Default: zedrules.Allow, AlwaysDeny: rules("a", "b", "c")})
	edit := func(old, with string) Edit {
		e := Edit{Layer: "user", Tool: "terminal", List: deny}
		if old != "" {
			e.Old = &zedrules.Rule{Pattern: old}
		}
		if with != "" {
			e.New = &zedrules.Rule{Pattern: with}
		}
		return e
	}
	if net := layers.Net(edit("", "d"), edit("d", ""), edit("", "a"), edit("gone", ""), Edit{Layer: "user", Tool: "terminal", Default: zedrules.Allow}); len(net) > 0 {
		t.Errorf("edits that change nothing give %+v", net)
	}
	if net := layers.Net(edit("c", ""), edit("", "d")); len(net) != 2 {
		t.Errorf("a removal and an addition are taken for one change: %+v", net)
	}
	net := layers.Net(edit("b", "x"), edit("x", "y"), edit("gone", "z"))
	var got []string
	for _, rule := range layers.Apply(net...)[0].Permissions.Tools["terminal"].AlwaysDeny {
		got = append(got, rule.Pattern)
	}
	if len(net) != 2 || !slices.Equal(got, []string{"a", "y", "c", "z"}) || layers[0].Permissions.Tools["terminal"].AlwaysDeny[1].Pattern != "b" {
		t.Errorf("%d edits give %q", len(net), got)
	}
}

func BenchmarkLintThousandRules(b *testing.B) {
	var t zedrules.ToolRules
	for i := range 500 {
		t.AlwaysAllow = append(t.AlwaysAllow, rules(fmt.Sprintf(`^tool%d\s+run(\s|$)`, i))...)
		t.AlwaysDeny = append(t.AlwaysDeny, rules(fmt.Sprintf(`\bsecret%d\b`, i))...)
	}
	for b.Loop() {
		Lint(Setting{Layers: userRules("terminal", t), Mode: mode("auto")})
	}
}
