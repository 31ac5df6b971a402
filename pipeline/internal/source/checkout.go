package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/outcome"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// Checkout is an environment's view of one commit. It must be closed.
type Checkout struct {
	Tree    *git.Tree
	Watched *watch.Set

	commit string
	source *Source
	env    *catalog.Environment
	mirror *git.Mirror
	linked Linked
}

// Checkout reads a commit of the branch.
func (b *Branch) Checkout(ctx context.Context, env *catalog.Environment, commit string) (*Checkout, error) {
	mirror, err := b.mirrorWith(ctx, commit)
	if err != nil {
		return nil, err
	}
	return b.source.checkout(ctx, mirror, b.linked(), env, commit)
}

func (s *Source) checkout(
	ctx context.Context,
	mirror *git.Mirror,
	linked Linked,
	env *catalog.Environment,
	commit string,
) (c *Checkout, err error) {
	c = &Checkout{commit: commit, source: s, env: env, mirror: mirror, linked: linked}
	if c.Tree, err = mirror.Tree(ctx, commit); err != nil {
		return nil, err
	}
	c.Watched, _, err = linked.Resolve(ctx, c.Tree, env.WatchSpec)
	if err == nil {
		err = linked.FetchLarge(ctx, c.Tree, c.Watched)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close lets go of Git.
func (c *Checkout) Close() { _ = c.Tree.Close() } // it was only read

// watchedAt returns what the environment watches at another commit.
func (c *Checkout) watchedAt(ctx context.Context, commit string) (*watch.Set, error) {
	tree, err := c.mirror.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tree.Close() }() // it was only read
	watched, _, err := c.linked.Resolve(ctx, tree, c.env.WatchSpec)
	return watched, err
}

// Unrunnable is nil unless the commit has lost the root or the playbook, or has a root that plangate cannot run.
func (c *Checkout) Unrunnable() error {
	if why, fix := tfconfig.Unsupported(c.Watched.Unsupported); why != "" {
		return outcome.Stopped(c.Watched.Unsupported+" "+why+".", fix)
	}
	if len(c.Watched.Missing) == 0 {
		return nil
	}
	moved := "If it moved, change the environment's dir. "
	leave := "remove the environment from the configuration."
	if !c.env.IsDeclared() {
		moved = ""
		leave = "add the folder to the template's `except`."
	}
	return outcome.Stopped(strings.Join(c.Watched.Missing, " and ")+" is gone from the repository. What it created lives on: nothing was destroyed.",
		moved+"To destroy its resources, have an admin run /plangate destroy "+c.env.Name+". To leave them be, "+leave)
}

// Hash covers the watched files, and so all that the commit can do to the environment.
func (c *Checkout) Hash() string {
	sum := sha256.New()
	for _, file := range c.Watched.Files(c.Tree) {
		fmt.Fprintf(sum, "%q %d %s\n", file.Path, file.Kind, file.ID)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// changed says whose paths differ between two commits, or are among more. With nothing to compare with, both do.
func (c *Checkout) changed(ctx context.Context, from, to string, more ...string) (tools policy.Tools, err error) {
	if has, err := c.mirror.Has(ctx, from); err != nil || !has {
		return policy.Tools{Terraform: true, Ansible: true}, err
	}
	paths, err := c.mirror.Diff(ctx, from, to)
	tools.Terraform, tools.Ansible = c.Watched.Scope(append(paths, more...))
	return tools, err
}
