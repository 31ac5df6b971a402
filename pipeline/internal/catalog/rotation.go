package catalog

import "fmt"

// ForJob returns a copy of env with its providers' credentials as they are now, and teaches them to the maskers.
// Only for an apply does it have apply.secrets.
func (c *Catalog) ForJob(env *Environment, apply bool) (*Environment, error) {
	secrets, err := env.ToolSecrets.Rotated(env.Environment, apply)
	if err != nil {
		return nil, fmt.Errorf("environments.%s.%w", env.Name, err)
	}
	c.Mask.Add(secrets.Masked...)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rotated[jobKind{env.Name, apply}] = secrets.Masked
	fresh := *env
	fresh.ToolSecrets = secrets
	return &fresh, nil
}

type jobKind struct {
	env   string
	apply bool
}
