package screens

// Rules serves the Rules screen.
type Rules struct{ env *Env }
