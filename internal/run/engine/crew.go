package engine

// crew runs work on goroutines that are kept from task to task, since growing a new stack
// for each host and task is a large part of what a quick task costs.
type crew chan func()

func (c crew) start(work func()) {
	select {
	case c <- work:
	default:
		go func() {
			work()
			for work := range c {
				work()
			}
		}()
	}
}

func (c crew) dismiss() { close(c) }
