package main

import (
	"regexp"
	"slices"
	"strings"
)

// option is one line of a help text: the spellings, and "=" or "=?" with the name of a needed or optional value.
type option struct {
	spellings []string
	value     string
}

var (
	colours = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// Lines that are indented further continue a description, which may well start with an option's name.
	optionLine = regexp.MustCompile(`^(?: {0,8}|\t)(--?[A-Za-z\[?].*?)(?:\s{2,}.*|\t.*)?$`)
	spelling   = regexp.MustCompile(`(?:^|[\s,|])(--?(?:\[no-\])?[A-Za-z][\w.-]*\w|-[A-Za-z])`)
	valueName  = regexp.MustCompile(`^(\[=|[= ]\[?)(<[^>]*>|[A-Z][A-Z_-]*\b|\{|[\w|-]+\]|[\w|-]+$|[\w|-]+,)`)
)

// optionsIn reads the layouts of the common option parsers.
func optionsIn(help string) (options []option) {
	seen := map[string]bool{}
	for line := range strings.Lines(colours.ReplaceAllString(help, "")) {
		m := optionLine.FindStringSubmatch(strings.TrimRight(line, "\r\n "))
		if m == nil {
			continue
		}
		var o option
		end := 0
		for _, at := range spelling.FindAllStringSubmatchIndex(m[1], -1) {
			if len(strings.Fields(m[1][end:at[2]])) > 2 {
				// The description has begun.
				break
			}
			name := m[1][at[2]:at[3]]
			if o.spellings, end = append(o.spellings, strings.Replace(name, "[no-]", "", 1)), at[3]; strings.Contains(name, "[no-]") {
				o.spellings = append(o.spellings, strings.Replace(name, "[no-]", "no-", 1))
			}
		}
		if v := valueName.FindStringSubmatch(m[1][end:]); v != nil {
			if o.value = "="; strings.Contains(v[1], "[") {
				o.value = "=?"
			}
			o.value += strings.ReplaceAll(strings.Trim(v[2], "<>{],"), " ", "_")
		}
		if o.spellings = slices.DeleteFunc(slices.Compact(o.spellings), func(s string) bool { return seen[s] }); len(o.spellings) > 0 {
			options = append(options, o)
		}
		for _, s := range o.spellings {
			seen[s] = true
		}
	}
	return options
}
