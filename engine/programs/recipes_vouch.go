package programs

// A project vouches for the committed recipe of a task that is named as a build, test or lint is. What is merely
// not known in such a recipe is then taken for a build step: an option, a tool, a script, a variable.
// What is known to be worse counts as anywhere else, and so does every word that the agent adds.

// vouching is the line's state for that.
type vouching struct {
	// ordinary is true inside the recipe of a task with such a name.
	ordinary bool
	// given are the arguments and the values of variables that the agent has handed to the outermost task.
	given []string
	// files are the recipes and scripts that have been read, and are yet to be compared with the last commit.
	files []string
	// uncommitted is true once one of them has differed.
	uncommitted bool
}
