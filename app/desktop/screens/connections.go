package screens

// Connections serves the Connections screen.
type Connections struct{ env *Env }
