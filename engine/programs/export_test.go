package programs

// HasHook and HasRole let the tests check the names that the catalog uses.
func HasHook(name string) bool { return hooks[name] != nil }

func HasRole(name string) bool { return roleNamed(name) != nil }

// Failure starts the veto that a panic turns into.
const Failure = failure
