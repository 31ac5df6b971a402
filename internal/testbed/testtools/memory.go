package testtools

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

// FlatMemory expects the work on 24 MB to need hardly more memory than that on 3 MB. prepare makes an input of
// the size, and returns the work. The heap is the whole process's, so the test must not run in parallel.
func FlatMemory(t testing.TB, prepare func(size int) (work func())) {
	t.Helper()
	Long(t)
	const small, large, slack = 3 << 20, 24 << 20, 10 << 20
	before, after := peakHeap(prepare(small)), peakHeap(prepare(large))
	t.Logf("peak heap: %d kB for %d MB, %d kB for %d MB", before>>10, small>>20, after>>10, large>>20)
	if after > before+slack {
		t.Error("memory grows with the size of the input")
	}
}

// peakHeap is the most that the collector found alive during work.
func peakHeap(work func()) (peak uint64) {
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	sample := func() {
		metrics.Read(live)
		peak = max(peak, live[0].Value.Uint64())
	}
	ended, sampled := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(sampled)
		for ticks := time.Tick(2 * time.Millisecond); ; sample() {
			select {
			case <-ticks:
			case <-ended:
				sample()
				return
			}
		}
	}()
	func() {
		defer close(ended)
		work()
	}()
	<-sampled
	return peak
}
