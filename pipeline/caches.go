package pipeline

import (
	"context"
	"time"

	"github.com/plangate/plangate/pipeline/internal/runner"
)

// tidyCaches frees this node's disk of downloads that are no longer needed.
func (p *Pipeline) tidyCaches() {
	if err := runner.TidyCaches(p.catalog, time.Now()); err != nil { // files have the real time
		p.db.Warn("tidying the caches")(err)
	}
}

// keepCachesTidy does so after each reload, and now and then, until ctx ends.
func (n *Node) keepCachesTidy(ctx context.Context, tidied *Pipeline) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-tidied.replaced:
		case <-time.After(choresInterval):
		}
		tidied = n.Pipeline()
		tidied.tidyCaches()
	}
}
