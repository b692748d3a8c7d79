package engine

import (
	"chaperone/engine/effect"
	"chaperone/engine/programs"
	"chaperone/engine/shell"
)

// analyze works out what a command line does when it starts in the folder cd.
func (j *judge) analyze(command, cd string) []effect.Part {
	env := shell.Env{Dir: j.startDir(cd), Home: j.policy.machine.Home, Shell: j.action.Shell, Temp: j.policy.machine.Temp, IsLookup: j.isLookup}
	for _, root := range j.roots {
		env.Roots = append(env.Roots, root.given)
	}
	return programs.Analyze(command, env, j.facts)
}
