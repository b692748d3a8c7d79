package effect

import "strings"

// Quote makes any text one word of a POSIX shell, between single quotes.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
