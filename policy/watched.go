package policy

// WatchedPath is a file, folder or pattern that can affect an environment, and why.
type WatchedPath struct {
	Path      string `json:"path"`
	Terraform bool   `json:"terraform,omitempty"`
	Ansible   bool   `json:"ansible,omitempty"`
	Why       string `json:"why"`
}
