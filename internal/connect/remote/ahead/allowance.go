package ahead

// allowance is how far a host may look ahead. It is earned by answers that are used and lost by those that are not,
// so the work that is wasted stays in proportion to the work that is saved.
type allowance struct {
	// questions may go in one look, and steps is how many tasks and items may be evaluated to find them.
	questions, steps int
	limits           Limits
}

// Limits bound what one host holds.
type Limits struct{ Questions, Bytes int }

// LimitsFor shares out the controller's memory.
func LimitsFor(hosts int) Limits {
	const allQuestions, allBytes = 16_000, 64 << 20
	hosts = max(hosts, 1)
	return Limits{Questions: min(max(allQuestions/hosts, 16), 512), Bytes: min(max(allBytes/hosts, 64<<10), 4<<20)}
}

const (
	// fewestQuestions is the allowance below which a look is not worth its cost.
	fewestQuestions = 4
	// stepsPerQuestion leaves room for the tasks that are skipped, or that only set variables.
	stepsPerQuestion = 4
)

func fullAllowance(limits Limits) allowance {
	return allowance{questions: limits.Questions, steps: stepsPerQuestion * limits.Questions, limits: limits}
}

func (a *allowance) earn(questions, steps int) {
	a.questions = min(a.questions+questions, a.limits.Questions)
	a.steps = min(a.steps+steps, stepsPerQuestion*a.limits.Questions)
}

func (a *allowance) allowsLook() bool {
	return a.questions >= fewestQuestions && a.steps >= fewestQuestions
}

// used follows an answer that has saved a round trip.
func (a *allowance) used() { a.earn(4, 2*stepsPerQuestion) }

// quiet follows a call that only read.
func (a *allowance) quiet() { a.earn(2, 2) }

// surprised follows a change, on any host: one is seldom the last. The answers that were used before it say how far it paid to look.
func (a *allowance) surprised(used int) { a.questions = min(a.questions, 4*used) }

// wasted follows answers that were lost to an effect which was not foreseen, though it was no change.
func (a *allowance) wasted(used int) { a.questions = min(a.questions, max(4*used, a.questions/2)) }
