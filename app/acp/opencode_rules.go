package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// openCodeRule is one line of an OpenCode agent's permissions. The last that matches wins.
type openCodeRule struct{ Permission, Pattern, Action string }

// openCodeHeading starts each agent in the output of "opencode agent list". Its rules follow, as JSON.
var openCodeHeading = regexp.MustCompile(`(?m)^(\S.*) \((primary|all|subagent)\)\r?$`)

// prepareOpenCode turns each "allow" of OpenCode's into "ask".
//
// A plain {"*": "ask"} would come last, and so undo the user's own denials and
// those of the plan agent. So OpenCode is asked for each agent's rules in force,
// and is given them again, tightened. Sub-agents are left alone: their asks never
// reach the client, and they would wait for ever.
func prepareOpenCode(ctx context.Context, c *Command, _ string) error {
	config, err := hujson.Standardize([]byte(cmp.Or(c.getenv("OPENCODE_CONFIG_CONTENT"), "{}")))
	if err != nil {
		return fmt.Errorf("OPENCODE_CONFIG_CONTENT cannot be read: %w", err)
	}
	list, err := listOpenCodeAgents(ctx, *c)
	if err != nil {
		return err
	}
	changed, err := tightenOpenCode(string(config), list)
	if err == nil {
		c.Env = append(c.Env, "OPENCODE_CONFIG_CONTENT="+changed)
	}
	return err
}

func listOpenCodeAgents(ctx context.Context, c Command) (string, error) {
	at := slices.Index(c.Args, "acp")
	if at < 0 {
		return "", errors.New(`its command has no "acp" argument`)
	}
	c.Args = append(slices.Clone(c.Args[:at]), "agent", "list")
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	// OpenCode may exit before a pipe has taken all its output.
	out, err := os.CreateTemp("", "chaperone-opencode")
	if err != nil {
		return "", err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	cmd := c.build(ctx)
	cmd.Stdout = out
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf(`"opencode agent list" failed: %w`, err)
	}
	list, err := os.ReadFile(out.Name())
	return string(list), err
}

func tightenOpenCode(config, list string) (string, error) {
	found := false
	for _, at := range openCodeHeading.FindAllStringSubmatchIndex(list, -1) {
		name, mode := list[at[2]:at[3]], list[at[4]:at[5]]
		var rules []openCodeRule
		if err := json.NewDecoder(strings.NewReader(list[at[1]:])).Decode(&rules); err != nil {
			return "", fmt.Errorf("the rules of its agent %s cannot be read: %w", name, err)
		}
		// The last three work unseen, and have no tools.
		if mode == "subagent" || slices.Contains([]string{"compaction", "summary", "title"}, name) {
			continue
		}
		found = true
		path := "agent.:" + gjson.Escape(name)
		var members []string
		if old := gjson.Get(config, "agent."+gjson.Escape(name)+".permission"); old.IsObject() {
			old.ForEach(func(key, value gjson.Result) bool {
				members = append(members, key.Raw+":"+value.Raw)
				return true
			})
		}
		config = set(config, path+".permission", "{"+strings.Join(append(members, restate(rules)...), ",")+"}")
		config = set(config, path+".mode", `"primary"`)
	}
	if !found {
		return "", errors.New("it listed no agents")
	}
	return config, nil
}

// openCodeOwn names the permissions that are no action by themselves, and so keep their allows.
var openCodeOwn = []string{"question", "plan_enter", "plan_exit", "todowrite", "todoread", "doom_loop", "external_directory"}

// restate writes rules as the members of an object with the same meaning, but for
// allows that become asks. OpenCode merges that object into the user's, where a key
// that exists keeps its earlier place. So each key is spelt in a new way that
// matches the same names: "**" for "*", and "bash *" for "bash".
func restate(rules []openCodeRule) []string {
	var members, names []string
	taken := map[string]bool{}
	for _, rule := range rules {
		taken[rule.Permission] = true
	}
	for _, rule := range rules {
		if !strings.Contains(rule.Permission, "*") {
			names = append(names, rule.Permission)
			continue
		}
		key := rule.Permission
		for taken[key] {
			key = strings.Replace(key, "*", "**", 1)
		}
		taken[key] = true
		members = append(members, encode(key)+":"+patterns([]openCodeRule{rule}, true))
	}
	// Names come after the wildcards, each with all the rules that bear on it.
	names = append(names, openCodeOwn...)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		own := slices.DeleteFunc(slices.Clone(rules), func(rule openCodeRule) bool { return !wildcard(rule.Permission, name) })
		if len(own) > 0 {
			members = append(members, encode(name+" *")+":"+patterns(own, !slices.Contains(openCodeOwn, name)))
		}
	}
	return members
}

// patterns writes rules as an object in their order. Of two with one pattern, the later stays.
func patterns(rules []openCodeRule, tighten bool) string {
	var members []string
	for i, rule := range rules {
		if slices.ContainsFunc(rules[i+1:], func(later openCodeRule) bool { return later.Pattern == rule.Pattern }) {
			continue
		}
		if tighten && rule.Action == "allow" {
			rule.Action = "ask"
		}
		members = append(members, encode(rule.Pattern)+":"+encode(rule.Action))
	}
	return "{" + strings.Join(members, ",") + "}"
}

// wildcard matches as OpenCode does: "*" is any text, "?" any character, and a final " *" may be absent.
func wildcard(pattern, text string) bool {
	expr := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	if start, ok := strings.CutSuffix(expr, " .*"); ok {
		expr = start + "( .*)?"
	}
	matched, _ := regexp.MatchString("(?s)^"+expr+"$", text)
	return matched
}
