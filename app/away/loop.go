package away

// A turn is halted after so many replies with a refused call. Work, which is a call that
// runs for the first time, starts the first two counts again: a job may well try to push
// after each of its commits.
const (
	maxSameCall    = 4
	maxWithoutWork = 10
	maxInAll       = 50
	// warnBefore is how many tries the agent has left when it is first warned.
	warnBefore = 2
	// maxKnownWork bounds the calls that are remembered as having run.
	maxKnownWork = 10_000
)

// Patience says how near an agent is to being halted.
type Patience int

// The degrees of patience.
const (
	Patient Patience = iota
	Thin             // the agent should be warned
	Spent            // its turn must end
)

// loop counts a thread's refusals since the user's last message. A restart starts it again.
type loop struct {
	messages           int
	work               map[string]bool
	tries              map[string]int
	withoutWork, inAll int
	spent              bool
}

func (l *loop) count(step Step) Patience {
	if l.work == nil || l.messages != step.Messages {
		*l = loop{messages: step.Messages, work: map[string]bool{}, tries: map[string]int{}}
	}
	refused := map[string]bool{}
	for _, c := range step.Calls {
		if c.Refused {
			refused[c.Key] = true
		} else if !l.work[c.Key] {
			if len(l.work) == maxKnownWork {
				clear(l.work)
			}
			l.work[c.Key], l.withoutWork = true, 0
			clear(l.tries)
		}
	}
	left := warnBefore + 1
	if len(refused) > 0 {
		l.withoutWork++
		l.inAll++
		left = min(maxWithoutWork-l.withoutWork, maxInAll-l.inAll)
	}
	for key := range refused {
		l.tries[key]++
		left = min(left, maxSameCall-l.tries[key])
	}
	switch l.spent = l.spent || left <= 0; {
	case l.spent:
		return Spent
	case left <= warnBefore:
		return Thin
	}
	return Patient
}
