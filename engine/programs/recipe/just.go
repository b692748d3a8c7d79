package recipe

import (
	"cmp"
	"slices"
	"strings"
)

type justRecipe struct {
	params, needs, body []string
	// odd is true if an attribute changes how or where it runs.
	odd bool
}

// Arguments is the key in [Source.Vars] of the words that follow a just recipe's name, joined by spaces.
const Arguments = " arguments"

// Just reads a recipe of a justfile. An empty task is the one marked as the default, or else the first.
func Just(src Source, file, task string) Recipe {
	var r Recipe
	text, _ := src.Read(file)
	recipes, vars, first := r.parseJust(text)
	r.Name = cmp.Or(task, first)
	r.Found = recipes[r.Name] != nil
	args := strings.Fields(src.Vars[Arguments])
	if r.Found && len(args) > 0 {
		params := recipes[r.Name].params
		// A default with a space in it has been taken for two parameters.
		whole := !slices.ContainsFunc(params, func(p string) bool { return strings.Count(p, `"`)%2+strings.Count(p, "'")%2 > 0 })
		r.HoldsArgs = whole && len(params) > 0 && (len(args) <= len(params) || strings.ContainsAny(params[len(params)-1][:1], "*+"))
	}
	for queue := []string{r.Name}; len(queue) > 0; queue = queue[1:] {
		recipe := recipes[queue[0]]
		if !r.visit(queue[0]) {
			continue
		}
		if recipe == nil || recipe.odd {
			r.Unclear = "is not a plain recipe of the file"
			continue
		}
		queue = append(queue, recipe.needs...)
		value := func(name string) string {
			for i, param := range recipe.params {
				if param, fallback, _ := strings.Cut(param, "="); strings.TrimLeft(param, "*+") == name {
					if r.HoldsArgs && queue[0] == r.Name && i < len(args) {
						if param == name {
							return args[i]
						}
						return strings.Join(args[i:], " ")
					}
					return justText(cmp.Or(fallback, `""`), &r)
				}
			}
			if name == "justfile_directory()" {
				return src.Dir
			}
			if given, ok := src.Vars[name]; ok {
				return given
			}
			return justText(vars[name], &r)
		}
		body := strings.Join(recipe.body, "\n")
		if shebang, _, _ := strings.Cut(body, "\n"); strings.HasPrefix(shebang, "#!") {
			if !strings.HasSuffix(shebang, "bash") && !strings.HasSuffix(shebang, "/sh") && !strings.HasSuffix(shebang, " sh") {
				r.Unclear = "is no shell script"
			}
			r.Steps = append(r.Steps, Step{Script: fill(body, value)})
			continue
		}
		for line := range strings.Lines(strings.ReplaceAll(body, "\\\n", "")) {
			r.Steps = append(r.Steps, Step{Script: fill(strings.TrimLeft(line, "@-"), value)})
		}
	}
	return r
}

// justText gives the value of an expression that is one plain string.
func justText(expression string, r *Recipe) string {
	if n := len(expression); n >= 2 && strings.ContainsAny(expression[:1], `"'`) && strings.Count(expression, expression[:1]) == 2 &&
		expression[n-1] == expression[0] && !strings.Contains(expression, `\`) {
		return expression[1 : n-1]
	}
	r.Unclear = "uses a computed value"
	return Unknown
}

func (r *Recipe) parseJust(text string) (recipes map[string]*justRecipe, vars map[string]string, first string) {
	recipes, vars = map[string]*justRecipe{}, map[string]string{}
	var current *justRecipe
	odd, marked := false, false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || line[0] == '#' {
			continue
		}
		if current != nil && (line[0] == ' ' || line[0] == '\t') {
			current.body = append(current.body, trimmed)
			continue
		}
		current = nil
		name, value, assigns := strings.Cut(trimmed, ":=")
		words := strings.Fields(name)
		value = strings.TrimSpace(value)
		head, needs, isRecipe := strings.Cut(trimmed, ":")
		switch {
		case len(words) == 0:
			r.Unclear = "is in a file that is not understood"
		case trimmed[0] == '[':
			odd = odd || strings.Contains(trimmed, "script") || strings.Contains(trimmed, "working-directory") ||
				strings.Contains(trimmed, "no-cd") || strings.Contains(trimmed, "env(")
			marked = marked || slices.ContainsFunc(strings.Split(strings.Trim(trimmed, "[]"), ","), func(s string) bool { return strings.TrimSpace(s) == "default" })
		case words[0] == "set" && len(words) == 2:
			if words[1] == "working-directory" || words[1] == "shell" && !strings.Contains(value, `"bash"`) && !strings.Contains(value, `"sh"`) {
				r.Unclear = "runs in another shell or folder"
			}
		case assigns && words[0] == "alias" && len(words) == 2:
			recipes[words[1]] = &justRecipe{needs: []string{value}}
		case assigns:
			// Every variable is evaluated, whichever recipe runs.
			for i, command := range strings.Split(value, "`") {
				if i%2 == 1 {
					r.Steps = append(r.Steps, Step{Script: command})
				}
			}
			if strings.Contains(value, "shell(") || strings.Contains(value, "```") {
				r.Unclear = "uses a computed value"
			}
			if vars[words[len(words)-1]] = value; words[0] == "export" {
				r.Env = append(r.Env, [2]string{words[len(words)-1], justText(value, r)})
			}
		case isRecipe && len(strings.Fields(head)) > 0:
			words = strings.Fields(strings.TrimPrefix(head, "@") + " ")
			if len(words) == 0 {
				continue
			}
			// A recipe may be given once for each system, and then all of them count.
			if current = recipes[words[0]]; current == nil {
				current = &justRecipe{}
			}
			needs, _, _ = strings.Cut(needs, "#")
			current.params = words[1:]
			current.needs = append(current.needs, strings.Fields(strings.ReplaceAll(needs, "&&", ""))...)
			current.odd = current.odd || odd || strings.ContainsAny(head, "`$(")
			if marked || first == "" {
				first = words[0]
			}
			recipes[words[0]], odd, marked = current, false, false
		case words[0] != "import" && words[0] != "import?" && words[0] != "mod" && words[0] != "mod?":
			r.Unclear = "is in a file that is not understood"
		}
	}
	return recipes, vars, first
}
