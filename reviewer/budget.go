package reviewer

import (
	"slices"
	"strings"
	"unicode/utf8"

	"chaperone/reviewer/boundary"
)

// bytesPerTokenAtMost follows from [tokens], and settles hopeless cases without counting.
const bytesPerTokenAtMost = 8

// tokens estimates how many tokens a model makes of s. No server offers a count
// that all share, so it errs on the high side: every digit and sign is a token,
// and so is every capital, which is what makes encoded data expensive.
func tokens(s string) int {
	count, letters := 0, 0
	perToken := 5 // letters; fewer after a digit, where they are seldom a word
	for i, r := range s {
		switch {
		case 'a' <= r && r <= 'z':
			if letters%perToken == 0 {
				count++
			}
			letters++
			continue
		case r == ' ':
			if i+1 == len(s) || s[i+1] < 'A' {
				count++
			}
		default:
			count += max(1, utf8.RuneLen(r)-1)
		}
		letters, perToken = 0, 5
		if '0' <= r && r <= '9' {
			perToken = 1
		} else if 'A' <= r && r <= 'Z' && (i == 0 || s[i-1] == ' ') {
			letters = 1
		}
	}
	return count
}

// What stays of a long message at each end, in bytes. People put their request
// before or after what they paste.
const messageEnds = 400

// userSection gives the person's messages within room tokens, or false.
func userSection(messages []string, room int) (string, bool) {
	lines, fits := userLines(messages, room)
	if len(lines) == 0 && fits {
		const silent = "USER SAID\nNothing is known, so nothing risky was asked for.\n\n"
		return silent, tokens(silent) <= room
	}
	return section("USER SAID", lines), fits
}

// userLines quotes the messages, and reports whether they fit the room as a section.
// Whatever is left out, every sentence that might set a limit stays.
func userLines(messages []string, room int) ([]string, bool) {
	messages = slices.DeleteFunc(slices.Clone(messages), func(m string) bool { return strings.TrimSpace(m) == "" })
	lines := make([]string, len(messages))
	costs := make([]int, len(messages))
	total := tokens("USER SAID\n\n")
	set := func(i int, text string) {
		total -= costs[i]
		switch {
		case text == "":
			lines[i], costs[i] = "", 0
		case len(text) > room*bytesPerTokenAtMost:
			costs[i] = max(room, 0) + 1
		default:
			lines[i] = quote(text)
			costs[i] = tokens(lines[i]) + tokens("- \n")
		}
		total += costs[i]
	}
	for i, message := range messages {
		set(i, message)
	}
	// First the middle of long messages goes, then old messages but the first.
	for i := 0; i < len(messages) && total > room; i++ {
		if len(messages[i]) > 2*messageEnds {
			set(i, condense(messages[i], messageEnds))
		}
	}
	for i := 1; i < len(messages)-1 && total > room; i++ {
		set(i, condense(messages[i], 0))
	}
	// A repeated message counts where it was said last.
	seen := map[string]bool{}
	for i := len(messages) - 1; i >= 0 && total > room; i-- {
		if seen[messages[i]] {
			set(i, "")
		}
		seen[messages[i]] = true
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" }), total <= room
}

// condense keeps the sentences within ends bytes of either end, and once each
// those that might set a limit. A gap shows as "…".
func condense(message string, ends int) string {
	sentences := slices.Collect(boundary.Sentences(message))
	size := 0
	for _, sentence := range sentences {
		size += len(sentence)
	}
	var kept []string
	seen := map[string]bool{}
	at, gap := 0, false
	for _, sentence := range sentences {
		nearEnd := at+len(sentence) <= ends || size-at <= ends
		at += len(sentence)
		if !nearEnd && (seen[sentence] || !boundary.Possible(sentence)) {
			gap = true
			continue
		}
		if gap {
			kept = append(kept, "…")
		}
		kept, gap, seen[sentence] = append(kept, sentence), false, true
	}
	if gap && (len(kept) > 0 || ends > 0) {
		kept = append(kept, "…")
	}
	return strings.Join(kept, " ")
}
