package config

import (
	"path"
	"slices"
)

const defaultRequirements = "requirements.yml"

// RequirementFiles returns the Galaxy files to install if they exist. The default takes in the other usual places.
func (a *Ansible) RequirementFiles() []string {
	files := []string{a.Requirements}
	if a.Requirements != defaultRequirements {
		return files
	}
	for _, folder := range slices.Compact([]string{".", path.Dir(a.Playbook)}) {
		for _, kind := range []string{"roles", "collections"} {
			files = append(files, path.Join(folder, kind, "requirements.yml"), path.Join(folder, kind, "requirements.yaml"))
		}
	}
	return files
}
