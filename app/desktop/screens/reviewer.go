package screens

// Reviewer serves the Reviewer screen.
type Reviewer struct{ env *Env }
