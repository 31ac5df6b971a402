package policy

import (
	"regexp"
	"slices"
)

// ServerFile is a file or folder outside the repository that an environment's settings name.
type ServerFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"` // keyed, since such files hold secrets
}

// ChangedServerFiles returns the paths whose content is no longer what the run was previewed with.
func (r *Run) ChangedServerFiles(now []ServerFile) (paths []string) {
	for _, file := range now {
		if !slices.Contains(r.ServerFiles, file) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

var localFile = regexp.MustCompile(`(^|\.)local_(sensitive_)?file\.`)

// WritesFiles reports whether the plan, as it was shown, writes files on the machine that applies it.
func (p *Plan) WritesFiles() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return localFile.MatchString(c.Address) })
}
