package zed

import (
	"regexp"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
)

// obeyedAnyway ends the report of a slip whose meaning is plain.
const obeyedAnyway = " Chaperone still obeys what is denied or confirmed there."

// toolsPath leads from a block to the one place where Zed looks for a tool's rules.
var toolsPath = []string{"agent", "tool_permissions", "tools"}

// maxDepth bounds the search for rules that stand in a wrong place.
const maxDepth = 8

// readDropped finds the deny and confirm rules and defaults that a block holds
// and Zed does not read: those in a wrong place, under a mistyped or repeated
// key, or beside a bad value. Kept is what Zed does read.
func readDropped(r *jsonc.Report, block *jsonc.Node, kept zedrules.Permissions) zedrules.Permissions {
	s := salvage{report: r, kept: kept}
	for _, member := range block.Children() {
		if member.Key != "profiles" && !slices.Contains(Channels, member.Key) && !slices.Contains(systems, member.Key) {
			s.search(member, nil, false)
		}
	}
	return s.dropped
}

type salvage struct {
	report        *jsonc.Report
	kept, dropped zedrules.Permissions
}

// search looks through n, to which path leads. Beneath a key that speaks of
// permissions, plain words such as "deny" count too.
func (s *salvage) search(n *jsonc.Node, path []string, inPermissions bool) {
	// Some editors' settings join their levels with dots.
	key := n.Key
	if !zedrules.IsMCP(key) {
		key = key[strings.LastIndexByte(key, '.')+1:]
	}
	_, misnamed := MeantTool(key)
	inPlace := slices.Equal(path, toolsPath)
	switch list := listMeant(key, inPermissions); {
	case inPermissions && isDefaultKey(key):
		if modeMeant(n) == zedrules.Deny && s.kept.Default != zedrules.Deny {
			s.dropped.Default = zedrules.Deny
			if !slices.Equal(path, toolsPath[:2]) {
				s.report.Warn(n, `Move it to "agent": { "tool_permissions": { "default": … } }.`, "Zed does not look for a default here, and ignores it."+obeyedAnyway)
			}
		}
		return
	case inPermissions && list != "":
		s.report.Warn(n, moveTo(zedrules.Terminal), "%.60q names no tool, so Zed ignores it."+obeyedAnyway, n.Key)
		for _, tool := range rulekit.CommonTools() {
			s.addRules(tool, list, n)
		}
		return
	case inPlace || misnamed || engine.Known(key) || zedrules.IsMCP(key):
		if inPlace {
			key = n.Key
		}
		if s.readTool(key, n, inPermissions) && !inPlace {
			s.report.Warn(n, moveTo(key), "Zed does not look for rules here, so it ignores those for %.60q."+obeyedAnyway, key)
		}
		return
	}
	if len(path) < maxDepth {
		inPermissions = inPermissions || (len(path) == 0 || path[0] == "agent") && isPermissionsKey(n.Key) || like(key, "tool_permissions")
		for _, child := range n.Children() {
			s.search(child, append(path, n.Key), inPermissions)
		}
	}
}

func moveTo(tool string) string {
	return `Move it to "agent": { "tool_permissions": { "tools": { "` + tool + `": … } } }.`
}

// readTool reports whether n holds anything that was meant as a tool's rules.
func (s *salvage) readTool(tool string, n *jsonc.Node, inPermissions bool) (found bool) {
	setDefault := func(n *jsonc.Node) {
		if mode := modeMeant(n); inPermissions && mode != "" {
			found = true
			if mode != zedrules.Allow && mode != s.kept.Tools[tool].Default {
				s.change(tool, func(rules *zedrules.ToolRules) { rules.Default = stricterDefault(rules.Default, mode) })
			}
		}
	}
	setDefault(n)
	for _, member := range n.Children() {
		if isDefaultKey(member.Key) {
			setDefault(member)
		} else if list := listMeant(member.Key, inPermissions); list != "" {
			found = true
			s.addRules(tool, list, member)
			outcome := obeyedAnyway
			if list == zedrules.AlwaysAllow {
				outcome = ""
			}
			if !like(member.Key, string(list)) {
				s.report.Warn(member, `Did you mean "`+string(list)+`"?`, "Zed does not know the key %q, and ignores it."+outcome, member.Key)
			}
		} else if inPermissions && len(rulesMeant(member, false, 0)) > 0 && member.Kind() != jsonc.String {
			s.report.Warn(member, `Name it "always_deny", "always_confirm" or "always_allow".`,
				"Zed does not know the list %.60q, so none of its rules is obeyed.", member.Key)
		}
	}
	return found
}

func (s *salvage) addRules(tool string, list zedrules.List, n *jsonc.Node) {
	if list == zedrules.AlwaysAllow {
		return
	}
	kept := map[zedrules.Rule]bool{}
	for _, rule := range s.kept.Tools[tool].Rules(list) {
		kept[rule] = true
	}
	for _, rule := range rulesMeant(n, false, 0) {
		if !kept[rule.Rule] {
			checkPattern(s.report, rule.at, tool, list)
			s.change(tool, func(rules *zedrules.ToolRules) { addRule(rules, list, rule.Rule) })
		}
	}
}

func (s *salvage) change(tool string, change func(*zedrules.ToolRules)) {
	if s.dropped.Tools == nil {
		s.dropped.Tools = map[string]zedrules.ToolRules{}
	}
	rules := s.dropped.Tools[tool]
	change(&rules)
	s.dropped.Tools[tool] = rules
}

type writtenRule struct {
	zedrules.Rule
	at *jsonc.Node
}

// rulesMeant takes a text, a rule, or a list of either.
func rulesMeant(n *jsonc.Node, caseSensitive bool, depth int) (rules []writtenRule) {
	if n.Text() != "" {
		return []writtenRule{{zedrules.Rule{Pattern: n.Text(), CaseSensitive: caseSensitive}, n}}
	}
	for _, child := range n.Children() {
		if depth < maxDepth && (n.Kind() == jsonc.Array || like(child.Key, "pattern") || child.Key == "regex") {
			rules = append(rules, rulesMeant(child, caseSensitive || n.Get("case_sensitive").True(), depth+1)...)
		}
	}
	return rules
}

// like reports whether a key is the known one, but for a slip of the keyboard.
func like(key, known string) bool {
	_, mistyped := jsonc.Mistyped(key, []string{known})
	return mistyped || key == known
}

func isDefaultKey(key string) bool { return like(key, "default") || like(key, "default_mode") }

func isPermissionsKey(key string) bool { return like(key, "permissions") || key == "tools" }

// listMeant returns the list that a key stands for, if any. With plainWords, "deny" or "always_ask" will do.
func listMeant(key string, plainWords bool) zedrules.List {
	for _, list := range zedrules.Lists {
		if like(key, string(list)) {
			return list
		}
	}
	if !plainWords {
		return ""
	}
	word := padding.ReplaceAllString(strings.ToLower(key), "")
	mode := modeWords[word]
	if negated := negation.FindString(word); mode == "" && negated != "" {
		mode = opposites[modeWords[word[len(negated):]]]
	}
	if meant, mistyped := jsonc.Mistyped("always"+word, alwaysWords); mode == "" && mistyped && strings.HasPrefix(strings.ToLower(key), "al") {
		mode = modeWords[strings.TrimPrefix(meant, "always")]
	}
	if mode == "" {
		return ""
	}
	return zedrules.List("always_" + mode)
}

var (
	// padding is what a list's name can hold beside the word that tells which list it is.
	padding   = regexp.MustCompile(`[^a-z]|al+ways?|auto|list|rules?|patterns?|commands?|paths?|requires?|needs?|first|before|user|me$`)
	negation  = regexp.MustCompile(`^(never|donot|dont|not|no)`)
	opposites = map[zedrules.Mode]zedrules.Mode{zedrules.Allow: zedrules.Deny, zedrules.Confirm: zedrules.Allow}

	alwaysWords = []string{"alwaysask", "alwaysblock", "alwaysprompt", "alwaysreject"}
)

var modeWords = func() map[string]zedrules.Mode {
	modes := map[string]zedrules.Mode{}
	for mode, words := range map[zedrules.Mode]string{
		zedrules.Allow:   "allow allowed approve accept permit permitted white run",
		zedrules.Confirm: "confirm confirmation ask prompt approval review warn",
		zedrules.Deny:    "deny denied block blocked black never reject rejected refuse forbid forbidden disallow disallowed ban banned prohibit prohibited",
	} {
		for word := range strings.FieldsSeq(words) {
			modes[word] = mode
		}
	}
	return modes
}()

// modeMeant returns the default that a value stands for, if any.
func modeMeant(n *jsonc.Node) zedrules.Mode {
	if n.Text() == "" {
		return ""
	}
	if meant, ok := jsonc.Mistyped(n.Text(), Modes); ok {
		return zedrules.Mode(meant)
	}
	return zedrules.Mode(strings.TrimPrefix(string(listMeant(strings.TrimSpace(n.Text()), true)), "always_"))
}
