package screens

import "chaperone/app/gate"

// Boundaries lists those in force in a thread.
func (a *Asks) Boundaries(thread string) []gate.Boundary { return a.env.Gate.Boundaries(thread) }

// BoundedThreads lists the threads in which the user has set a boundary, the latest first.
func (a *Asks) BoundedThreads() []gate.BoundedThread { return a.env.Gate.BoundedThreads() }

// Lift ends a boundary in one thread.
func (a *Asks) Lift(thread, id string) error { return a.env.Gate.Lift(thread, id) }

// Reinstate takes [Asks.Lift] back.
func (a *Asks) Reinstate(thread, id string) { a.env.Gate.Reinstate(thread, id) }
