package pipeline

import (
	"slices"

	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/terraform"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// reads works out whose outputs an environment's code reads.
func (t *tools) reads(env *catalog.Environment, watched *watch.Set) (reads policy.Reads) {
	for _, other := range t.runner.Catalog.Environments {
		sameBranch := other.RepoKey == env.RepoKey && other.Branch == env.Branch
		if sameBranch && other.Name != env.Name && slices.Contains(watched.Dependencies, other.WatchSpec.TerraformDir) {
			reads.Units = append(reads.Units, other.Name)
		}
	}
	for _, state := range watched.RemoteStates {
		location := terraform.Root{Workspace: state.Workspace}.Location(terraform.Backend{Type: state.Backend, Settings: state.Settings})
		reads.States = append(reads.States, t.runner.Vault.KeyedHash([]byte(location)))
	}
	slices.Sort(reads.States)
	reads.States = slices.Compact(reads.States)
	return reads
}
