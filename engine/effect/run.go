package effect

// Run is one start of a program, with the wrappers around it, as an approval knows it.
// What a recipe or a script starts in its turn is no Run of the line.
type Run struct {
	// Command is the program with the words that choose what it does: "docker compose up".
	// It is empty where other arguments would be other code, as for sh -c, ssh and sudo.
	Command string
	// With lists, sorted, the options, arguments and variables that say where or how it acts.
	With []string
	// Script is the file that is run, if any.
	Script string
	// Site is the server of a plain web request, and Push the branches and the remote of a push.
	Site, Push string
	// LeavesBranch is true if another branch may be the current one afterwards, and FollowsBranch if Push names the current one.
	LeavesBranch, FollowsBranch bool
	// Dir is the working folder.
	Dir string
	// Authored is true if the agent wrote code that Command names.
	Authored bool
	// Literal stands for every word, variable and input of the run. It is empty if one is
	// known only when the command runs. It may hold a credential.
	Literal string
}
