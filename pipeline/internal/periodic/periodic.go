package periodic

import (
	"context"
	"time"
)

// Every calls step now, and then at each interval until ctx ends. failed, unless nil, is told of each error.
func Every(ctx context.Context, interval time.Duration, failed func(error), step func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		if err := step(ctx); err != nil && ctx.Err() == nil && failed != nil {
			failed(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
