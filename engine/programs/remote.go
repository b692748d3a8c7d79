package programs

// remote reports whether the line runs on another computer, whose files cannot be seen.
func (l *line) remote() bool { return l.Facts.Stat(l.Env.Dir).Unseen }

// needsFiles wraps the hook of a program that does what a file says, which on another computer may be anything.
func needsFiles(hook func(*call)) func(*call) {
	return func(c *call) {
		if hook(c); c.remote() {
			c.Part.Unchecked = "the recipe of the task cannot be read"
		}
	}
}
