package route

import "slices"

// Order is the tasks of a play as they are written, with those that includes and flushes have added.
// The zero Order is empty.
type Order[T any] struct {
	passed []*T
	// ahead has the next task last.
	ahead []*T
}

// Add puts tasks next.
func (o *Order[T]) Add(tasks []*T) {
	for _, task := range slices.Backward(tasks) {
		o.ahead = append(o.ahead, task)
	}
}

// AddSteps puts the tasks of steps next.
func (o *Order[T]) AddSteps(steps []*Step[T]) {
	for _, step := range slices.Backward(steps) {
		if step.Task != nil {
			o.ahead = append(o.ahead, step.Task)
			continue
		}
		o.AddSteps(step.Always)
		o.AddSteps(step.Rescue)
		o.AddSteps(step.Body)
	}
}

// Next passes on to the first task that some host awaits, or returns nil. From the end it starts over,
// for hosts that have fallen behind.
func (o *Order[T]) Next(awaited func(*T) bool) *T {
	for range len(o.passed) + len(o.ahead) {
		if len(o.ahead) == 0 {
			o.Add(o.passed)
			o.passed = o.passed[:0]
		}
		task := o.ahead[len(o.ahead)-1]
		o.passed, o.ahead = append(o.passed, task), o.ahead[:len(o.ahead)-1]
		if awaited(task) {
			return task
		}
	}
	return nil
}
