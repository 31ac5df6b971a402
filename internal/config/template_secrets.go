package config

import (
	"fmt"
	"slices"
)

// With returns the secrets with those of the environments that templates have given since they were read.
// A folder can keep no node from working, so a secret that cannot be read is only its environment's Fault.
func (s *Secrets) With(c *Config) *Secrets {
	if len(c.Templates) == 0 {
		return s
	}
	full := *s
	full.Tools = map[string]ToolSecrets{}
	for name, env := range c.Environments {
		if !slices.Contains(s.Queues, string(env.Queue)) {
			continue
		}
		tools, read := s.Tools[name]
		if !read || tools.origin != env.Origin.Identity() && !env.IsDeclared() {
			var err error
			if tools, err = s.lookup.toolSecrets(env); err != nil {
				tools = ToolSecrets{Fault: fmt.Errorf("environments.%s.%w", name, err)}
			}
			tools.origin = env.Origin.Identity()
		}
		full.Tools[name] = tools
	}
	return &full
}

// IsDeclared reports whether the file has an entry of the environment's name.
func (e *Environment) IsDeclared() bool { return e.Origin == nil || e.Origin.Declared }

// checkTemplateSecrets reads the secrets that all of a template's environments share.
func (s *Secrets) checkTemplateSecrets(c *Config) error {
	for _, t := range c.Templates {
		if !slices.ContainsFunc(s.Queues, t.Uses) {
			continue
		}
		if _, err := s.lookup.forSample().toolSecrets(t.Sample); err != nil {
			return fmt.Errorf("environments.%s.%w", t.Name, err)
		}
	}
	return nil
}

func (lookup Lookup) forSample() Lookup {
	return func(name string) (string, bool) {
		if name == chosenVariable {
			return chosenVariable, true
		}
		return lookup(name)
	}
}

// readSample adds the secrets that all of a template's environments share, whether or not it has any.
func (v *Survey) readSample(t *Template, lookup Lookup) {
	sample := Survey{Secrets: &Secrets{Tools: map[string]ToolSecrets{}}}
	sample.readTools(t.Sample, lookup.forSample())
	for _, reading := range sample.Readings {
		if reading.Name != chosenVariable {
			reading.Env = t.Name
			v.Readings = append(v.Readings, reading)
		}
	}
}

// Runs returns the environments whose tools this node runs, and the samples of the templates for which it may.
func (s *Secrets) Runs(c *Config) []*Environment {
	return slices.DeleteFunc(c.Entries(), func(env *Environment) bool {
		if _, runs := s.Tools[env.Name]; env.IsDeclared() {
			return !runs
		}
		return !slices.ContainsFunc(s.Queues, env.Origin.Template.Uses)
	})
}

// Entry returns the name under which the file has the environment's settings.
func (e *Environment) Entry() string {
	if e.IsDeclared() {
		return e.Name
	}
	return e.Origin.Template.Name
}
