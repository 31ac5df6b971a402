package pipeline

import (
	"context"
	"time"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/identity"
	"github.com/plangate/plangate/storage"
)

// TokenLifetime is how long an identity token is valid.
const TokenLifetime = identity.Lifetime

// newIssuer goes by the real clock, as verifiers do.
func newIssuer(c *config.Config, store *storage.Store) identity.Issuer {
	return identity.Issuer{URL: string(c.Identity.Issuer), Store: store, Now: time.Now}
}

// ExportIdentity writes the files to publish under identity.issuer into dir, and returns their paths.
func (r Reader) ExportIdentity(ctx context.Context, dir string) ([]string, error) {
	return newIssuer(r.Config, r.Store).Export(ctx, dir)
}

// RotateIdentity has every node sign with the next key from now on, and says which that is.
func (r Reader) RotateIdentity(ctx context.Context) (summary string, err error) {
	return newIssuer(r.Config, r.Store).Rotate(ctx)
}
