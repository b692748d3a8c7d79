package rating

import "chaperone/engine/effect"

// The project of a case is on the imaginary computer, and neither its files nor its history hold a credential.

func (world) Lacks(string) bool { return false }

func (world) Credential(string) effect.Credential { return effect.NoCredential }

func (world) Shown(string, effect.Changes, effect.Matcher) ([]effect.Version, bool) { return nil, true }

func (world) ReadStart(string) string { return "" }
