package shell

// Class is a set of what commands may do: the kinds of package effect, and three more.
type Class uint16

// The classes, from harmless to far-reaching.
const (
	Files   Class = 1 << iota // has no effect but on the files that it names
	Wrapper                   // has no effect but that of the command that it runs
	Read
	Build
	Lookup
	Command
	Network
	Outside
	Destroy
	Veto // prints a stored credential
	// Install is a milder Network, on a level with Lookup. Only a hook gives it, so the catalog has no word for it.
	Install

	// Harmless holds the classes that can be allowed without anyone looking.
	Harmless = Files | Wrapper | Read | Build | Lookup | Install
)
