package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// spareMemory gives back what a burst of work has left, since the tools need the memory more.
// Go's last collection falls within the burst, and a program that only waits has no other for two minutes.
func spareMemory(ctx context.Context) {
	const quiet = 5 * time.Second
	collections := []metrics.Sample{{Name: "/gc/cycles/automatic:gc-cycles"}}
	var seen, released uint64
	for ticks := time.Tick(quiet); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		metrics.Read(collections)
		count := collections[0].Value.Uint64()
		if count == seen && count != released {
			debug.FreeOSMemory()
			released = count
		}
		seen = count
	}
}
