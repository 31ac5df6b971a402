package config

import (
	"slices"
	"strings"
)

// checkOrder makes sure that each `after` can be satisfied: commits are comparable only on one branch.
func (c *Config) checkOrder(where lines) error {
	for _, name := range c.Names() {
		env := c.Environments[name]
		key := ".environments." + name + ".after"
		for i, first := range env.After {
			other := c.Environments[first]
			switch {
			case other == nil && c.mayHave(pattern(first), env, nil):
			case other == nil:
				return where.mistakeIn(key, i, "there is no environment %q; did you mean %q?", first, Nearest(first, c.Names()))
			case !strings.EqualFold(string(other.Repo), string(env.Repo)) || other.Branch != env.Branch || other.CloneURL != env.CloneURL:
				return where.mistakeIn(key, i, "%s has another repo, branch or clone_url, so its commits cannot be compared with these", first)
			}
		}
	}
	sound := map[string]bool{}
	for _, name := range c.Names() {
		if cycle := c.cycle([]string{name}, sound); cycle != nil {
			return where.mistake(".environments."+cycle[0]+".after", "these would wait for each other for ever: %s", strings.Join(cycle, " → "))
		}
	}
	return nil
}

// cycle follows `after` from the end of path, and returns the first circle that it finds.
func (c *Config) cycle(path []string, sound map[string]bool) []string {
	name := path[len(path)-1]
	if start := slices.Index(path, name); start < len(path)-1 {
		return path[start:]
	}
	if env := c.Environments[name]; env != nil && !sound[name] {
		for _, first := range env.After {
			if cycle := c.cycle(append(slices.Clone(path), first), sound); cycle != nil {
				return cycle
			}
		}
	}
	sound[name] = true
	return nil
}
