package trace

import (
	"cmp"
	"slices"
)

// Pair is one task on one host under both engines. A side is nil if that engine did not come to the task.
type Pair struct{ Ansible, Muster *Result }

// Align pairs the results of one host. Where the engines part, it goes on at the nearest task that they share.
func Align(ansible, muster []*Result) []Pair {
	later := map[Place][]int{}
	for j, result := range muster {
		later[result.key()] = append(later[result.key()], j)
	}
	// Of two tasks that are equally near, the one that leaves both engines more alike in the tasks to come is the likelier.
	nearer := func(i, j, thanI, thanJ int) bool {
		uneven := func(i, j int) int { more := len(ansible) - i - len(muster) + j; return max(more, -more) }
		return cmp.Or(i+j-thanI-thanJ, uneven(i, j)-uneven(thanI, thanJ)) < 0
	}
	var pairs []Pair
	for i, j := 0, 0; i < len(ansible) || j < len(muster); {
		nextI, nextJ := len(ansible), len(muster)
		for a := i; a < len(ansible) && a+j <= nextI+nextJ; a++ {
			places := later[ansible[a].key()]
			if n, _ := slices.BinarySearch(places, j); n < len(places) && nearer(a, places[n], nextI, nextJ) {
				nextI, nextJ = a, places[n]
			}
		}
		for ; i < nextI; i++ {
			pairs = append(pairs, Pair{Ansible: ansible[i]})
		}
		for ; j < nextJ; j++ {
			pairs = append(pairs, Pair{Muster: muster[j]})
		}
		if i < len(ansible) {
			pairs = append(pairs, Pair{ansible[i], muster[j]})
			i, j = i+1, j+1
		}
	}
	return pairs
}
