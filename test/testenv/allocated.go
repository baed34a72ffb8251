package testenv

import "runtime"

// Allocated returns how many bytes the process allocates while work runs. No other test may run beside it.
func Allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// LiveBytes returns how much memory the process has in use, without its garbage.
func LiveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
