package catalog

import (
	"cmp"

	"github.com/plangate/plangate/policy"
)

// FormerOwners returns, by the name of each heir, what is stored of the environment that managed its infrastructure
// under the last configuration.
func (c *Catalog) FormerOwners(stored []*policy.Environment) map[string]*policy.Environment {
	known := map[string]*policy.Environment{}
	leftTarget := map[string]*policy.Environment{}
	leftSettings := map[string]*policy.Environment{}
	usesSettings := map[string]*policy.Environment{}
	for _, history := range stored {
		known[history.Name] = history
		switch env := c.Env(history.Name); {
		case history.First == "":
		case c.StillManages(history):
			usesSettings[string(env.Queue)+env.SettingsHash] = history
		default:
			leftTarget[history.Target] = history
			leftSettings[cmp.Or(history.Noticed.Settings, history.Settled.Settings)] = history
		}
	}
	formerOf := map[string]*policy.Environment{}
	for _, env := range c.Environments {
		own := known[env.Name]
		former := leftSettings[env.SettingsHash]
		if own == nil || !c.StillManages(own) {
			former = cmp.Or(former, leftTarget[env.Target])
		}
		if own == nil {
			former = cmp.Or(former, usesSettings[string(env.Queue)+env.SettingsHash])
		}
		if former != nil && former.Name != env.Name {
			formerOf[env.Name] = former
		}
	}
	return formerOf
}

// StillManages reports whether an environment's settings point at what they did when it was stored.
func (c *Catalog) StillManages(stored *policy.Environment) bool {
	env := c.Env(stored.Name)
	return env != nil && (stored.Target == "" || stored.Target == env.Target)
}
