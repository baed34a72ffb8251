package history

import (
	"cmp"
	"slices"
)

// spans are the times during which at least one host was at work on a task: pairs of microseconds, in order and apart.
// Their total is the task's duration, so neither the batches of `serial` nor the other tasks of a looped include count in it.
type spans [][2]int64

func (s spans) with(start, end int64) spans {
	from, _ := slices.BinarySearchFunc(s, start, func(span [2]int64, at int64) int { return cmp.Compare(span[1], at) })
	to := from
	for ; to < len(s) && s[to][0] <= end; to++ {
		start, end = min(start, s[to][0]), max(end, s[to][1])
	}
	return slices.Replace(s, from, to, [2]int64{start, end})
}

func (s spans) before(limit int64) (earlier spans) {
	for _, span := range s {
		if span[0] < limit {
			earlier = append(earlier, [2]int64{span[0], min(span[1], limit)})
		}
	}
	return earlier
}

func (s spans) total() (sum int64) {
	for _, span := range s {
		sum += span[1] - span[0]
	}
	return sum
}

// drawn counts from origin, and closes the gaps that a timeline could not show, which leaves at most mostSpans.
func (s spans) drawn(origin int64) spans {
	const mostSpans, leastGap = 100, 1000
	few := spans{}
	for _, span := range s {
		start, end := span[0]-origin, span[1]-origin
		if last := len(few) - 1; last >= 0 && start-few[last][1] <= max(leastGap, (s[len(s)-1][1]-s[0][0])/mostSpans) {
			few[last][1] = end
		} else {
			few = append(few, [2]int64{start, end})
		}
	}
	return few
}
