package pipeline

import (
	"strings"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/watch"
)

func watchSpec(env *config.Environment) watch.Spec {
	spec := watch.Spec{Watch: env.Watch}
	if t := env.Terraform; t != nil {
		spec.TerraformDir, spec.VarFiles = string(t.Dir), inRepository(t.Dir, t.VarFiles...)
	}
	if a := env.Ansible; a != nil {
		spec.AnsibleDir, spec.Inventories = string(a.Dir), inRepository(a.Dir, a.Inventory...)
		spec.Playbook, _ = a.Dir.Join(a.Playbook)
		spec.AnsibleFiles = inRepository(a.Dir, a.Requirements, a.VaultPasswordFile)
		for _, arg := range a.Args {
			if _, file, ok := strings.Cut(arg, "@"); ok { // --extra-vars @file
				spec.AnsibleFiles = append(spec.AnsibleFiles, inRepository(a.Dir, file)...)
			}
		}
	}
	return spec
}

// inRepository leaves out the files that are on the server.
func inRepository(dir config.RepoPath, files ...string) []string {
	var paths []string
	for _, file := range files {
		if path, inside := dir.Join(file); inside && file != "" {
			paths = append(paths, path)
		}
	}
	return paths
}
