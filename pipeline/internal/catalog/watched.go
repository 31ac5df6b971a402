package catalog

import (
	"maps"
	"path"
	"slices"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/watch"
)

// WatchSpec returns what the settings name in the repository and on the server.
func WatchSpec(env *config.Environment) watch.Spec {
	spec := watch.Spec{Watch: env.Watch, Env: env.Env, Secrets: slices.Sorted(maps.Keys(env.Secrets))}
	if t := env.Terraform; t != nil {
		spec.TerraformDir = string(t.Dir)
		spec.Workspace = t.Workspace
		spec.VarFiles = fromTop(t.Dir, t.VarFiles...)
	}
	if a := env.Ansible; a != nil {
		spec.AnsibleDir = string(a.Dir)
		spec.Playbooks = fromTop(a.Dir, a.Playbooks...)
		spec.Inventories = fromTop(a.Dir, a.Inventory...)
		spec.Requirements = fromTop(a.Dir, a.RequirementFiles()...)
		spec.AnsibleFiles = fromTop(a.Dir, a.VaultPasswordFile)
		spec.AnsibleArgs = a.Args
		spec.Generated = fromTop(a.Dir, slices.Sorted(maps.Keys(a.FilesFromOutputs))...)
	}
	for _, check := range env.Verify {
		spec.Commands = append(spec.Commands, watch.Command{Setting: "verify", Dir: string(check.Dir), Words: check.Run})
	}
	return spec
}

// fromTop makes the paths start at the top of the repository. A file on the server keeps its absolute path.
func fromTop(dir config.RepoPath, files ...string) []string {
	var paths []string
	for _, file := range files {
		switch {
		case path.IsAbs(file):
			paths = append(paths, file)
		case file != "":
			paths = append(paths, path.Join(string(dir), file))
		}
	}
	return paths
}
