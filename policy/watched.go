package policy

import "slices"

// WatchedPath is a file, folder or pattern that can affect an environment, and why.
type WatchedPath struct {
	Path      string `json:"path"`
	Terraform bool   `json:"terraform,omitempty"`
	Ansible   bool   `json:"ansible,omitempty"`
	Why       string `json:"why"`
}

// WatchRecord is exactly which paths a run watched, so that a later one can tell which are new to it.
type WatchRecord struct {
	Trees   []string `json:"trees,omitempty"` // with all that is below them
	Steps   []string `json:"steps,omitempty"` // the names on the way to those
	Include []Glob   `json:"include,omitempty"`
	Exclude []Glob   `json:"exclude,omitempty"`
}

// Glob is a pattern below a folder.
type Glob struct {
	Base    string `json:"base"`
	Pattern string `json:"pattern,omitempty"`
}

// Equal reports whether both are known, and the same.
func (w *WatchRecord) Equal(other *WatchRecord) bool {
	return w != nil && other != nil &&
		slices.Equal(w.Trees, other.Trees) && slices.Equal(w.Steps, other.Steps) &&
		slices.Equal(w.Include, other.Include) && slices.Equal(w.Exclude, other.Exclude)
}
