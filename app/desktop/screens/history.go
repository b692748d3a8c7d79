package screens

// History serves the History screen.
type History struct{ env *Env }
