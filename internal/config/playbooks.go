package config

import (
	"encoding/json"
	"path"
	"slices"
)

// Playbooks are run in order, by one call of ansible-playbook.
type Playbooks []string

// MarshalJSON spells a single playbook as it is written, which is what the hashes of earlier releases cover.
func (p Playbooks) MarshalJSON() ([]byte, error) {
	if len(p) == 1 {
		return json.Marshal(p[0])
	}
	return json.Marshal([]string(p))
}

func (p Playbooks) check(dir RepoPath, where lines, key string) error {
	const wanted = "name a file in the repository, relative to ansible.dir, or a list of them"
	if len(p) == 0 {
		return where.mistake(key, wanted)
	}
	for i, file := range p {
		if _, inside := dir.Join(file); file == "" || !inside {
			return where.mistakeIn(key, i, wanted)
		}
		p[i] = path.Clean(file)
		if slices.Contains(p[:i], p[i]) {
			return where.mistakeIn(key, i, "%s is listed twice", p[i])
		}
	}
	return nil
}
