package doctor

import (
	"context"
	"path/filepath"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/source"
)

// fetchLinked adds an environment's submodules and LFS files to the tree. Building its workspace reports any that are lacking.
func (d *diagnosis) fetchLinked(ctx context.Context, s *remoteBranch, env *config.Environment, tree *git.Tree) {
	client, err := source.NewGitHub(d.config, d.secrets)
	if err != nil {
		return
	}
	linked := source.Linked{
		GitHub: client, APIURL: string(d.config.GitHub.APIURL), Repo: s.repo, CloneURL: s.cloneURL, Dir: filepath.Join(d.scratch, "linked"),
	}
	if watched, _, err := linked.Resolve(ctx, tree, catalog.WatchSpec(env)); err == nil {
		_ = linked.FetchLarge(ctx, tree, watched)
	}
}
