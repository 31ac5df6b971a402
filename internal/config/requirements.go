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
	files = append(files, "requirements.yaml")
	folders := []string{"."}
	for _, playbook := range a.Playbooks {
		if folder := path.Dir(playbook); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	for _, folder := range folders {
		for _, kind := range []string{"roles", "collections"} {
			files = append(files, path.Join(folder, kind, "requirements.yml"), path.Join(folder, kind, "requirements.yaml"))
		}
	}
	return files
}
