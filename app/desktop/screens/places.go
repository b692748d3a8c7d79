package screens

// Places serves the Places screen.
type Places struct{ env *Env }
