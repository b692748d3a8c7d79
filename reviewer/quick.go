package reviewer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// quickWords are how providers name their small models, the most capable first.
	quickWords = []string{"haiku", "mini", "luna", "flash", "small", "fast", "non-reasoning", "lite", "nano"}
	// otherWords mark a model for another job, and one that is free for the price of its prompts.
	otherWords = []string{"audio", "realtime", "live", "tts", "transcribe", "image", "vision", "search", "research", "embedding", "moderation", "guard", "codex", "free"}
	// largeWords outweigh a quick word: a large model's fast tier costs more, not less.
	largeWords = []string{"opus", "sonnet", "pro", "max", "large"}

	wordBreak = regexp.MustCompile(`[^a-z0-9]+`)
	// versionPart skips dates and sizes.
	versionPart = regexp.MustCompile(`^[a-z]?(\d{1,2})o?$`)
)

// quickness is the place of the model's word in quickWords, or -1.
func quickness(model string) int {
	name := "-" + wordBreak.ReplaceAllString(strings.ToLower(model), "-") + "-"
	has := func(word string) bool { return strings.Contains(name, "-"+word+"-") }
	if slices.ContainsFunc(otherWords, has) || slices.ContainsFunc(largeWords, has) {
		return -1
	}
	return slices.IndexFunc(quickWords, has)
}

func version(model string) (numbers []int) {
	for _, word := range wordBreak.Split(strings.ToLower(model), -1) {
		if match := versionPart.FindStringSubmatch(word); match != nil {
			number, _ := strconv.Atoi(match[1]) // two digits
			numbers = append(numbers, number)
		} else if numbers != nil {
			break
		}
	}
	return numbers
}

// QuickModel picks the newest small, quick model by its name, or gives "".
func QuickModel(models []string) string {
	quick := slices.DeleteFunc(slices.Clone(models), func(model string) bool { return quickness(model) < 0 })
	if len(quick) == 0 {
		return ""
	}
	return slices.MinFunc(quick, func(a, b string) int {
		return cmp.Or(quickness(a)-quickness(b), slices.Compare(version(b), version(a)), len(a)-len(b), strings.Compare(a, b))
	})
}

// PickModel gives the model to use now that the provider's list is known. A small
// model stays for as long as it is listed, so that its rating holds.
func PickModel(model string, list []Model) string {
	var names []string
	listed := false
	for _, m := range list {
		names = append(names, m.Name)
		listed = listed || m.Name == model || strings.HasPrefix(m.Name, model+"-20") // an alias has no date
	}
	quick := QuickModel(names)
	switch {
	case listed && quickness(model) >= 0:
		return model
	case quick != "":
		return quick
	case !listed && len(names) == 1:
		return names[0]
	}
	return model
}
