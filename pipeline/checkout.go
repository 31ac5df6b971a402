package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// checkout is an environment's view of one commit.
type checkout struct {
	mirror  *git.Mirror
	tree    *git.Tree
	watched *watch.Set
}

// checkout must be closed.
func (p *Pipeline) checkout(ctx context.Context, env *config.Environment, commit string) (c checkout, err error) {
	if c.mirror, err = p.mirrorWith(ctx, env, commit); err != nil {
		return c, err
	}
	if c.tree, err = c.mirror.Tree(ctx, commit); err != nil {
		return c, err
	}
	if c.watched, err = watch.Resolve(c.tree, watchSpec(env)); err != nil {
		c.close()
	}
	return c, err
}

func (c checkout) close() { _ = c.tree.Close() } // it was only read

// vanished is the failure of a commit that has lost the root or the playbook, or nil.
func (c checkout) vanished() error {
	if missing := c.watched.Missing; len(missing) > 0 {
		return failed(policy.Failure{
			Layer: policy.LayerGate, ByDesign: true,
			Summary: strings.Join(missing, " and ") + " is gone from the repository. What it created lives on: nothing was destroyed.",
			Next: "If it moved, change the environment's dir. To destroy its resources, bring it back with only its backend and " +
				"providers, and approve that plan. To leave them be, remove the environment from the configuration.",
		})
	}
	return nil
}

// code is a hash of the watched files, and so of all that the commit can do to the environment.
func (c checkout) code() string {
	sum := sha256.New()
	for _, file := range c.watched.Files(c.tree) {
		fmt.Fprintf(sum, "%q %d %s\n", file.Path, file.Kind, file.ID)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
