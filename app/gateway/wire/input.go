package wire

// WithText returns a call's input with another text under one key, and the rest as it was.
func WithText(input, key, text string) string { return set(input, key, quote(text)) }
