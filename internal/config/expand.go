package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/plangate/plangate/policy"
)

// mostEnvironments keeps a commit with a great many folders from exhausting the server.
const mostEnvironments = 20_000

// Refusal is a folder that matches a template, and is no environment.
type Refusal struct {
	Template *Template
	Dir      string
	Found    int64
	Why      string
}

func (r Refusal) String() string { return fmt.Sprintf("%q is no environment: %s.", r.Dir, r.Why) }

// Declared returns the configuration as the file has it, without the environments that With added.
func (c *Config) Declared() *Config { return cmp.Or(c.declared, c) }

// Entries returns the environments and the templates' samples, for the settings that do not depend on a folder.
func (c *Config) Entries() (all []*Environment) {
	for _, name := range c.Names() {
		all = append(all, c.Environments[name])
	}
	for _, t := range c.Templates {
		all = append(all, t.Sample)
	}
	return all
}

// ChannelOf returns where to speak of a template. If folders choose its channel, that is the first that exists.
func (c *Config) ChannelOf(t *Template) (channel Channel) {
	if !placeholder.MatchString(t.complete.at("channel").text) {
		return t.Sample.Channel
	}
	for _, name := range c.Names() {
		env := c.Environments[name]
		if env.Origin != nil && env.Origin.Template == t {
			return env.Channel
		}
		channel = cmp.Or(channel, env.Channel)
	}
	return channel
}

// Awaits reports whether a template that has yet to see its branch may give an environment of that name.
func (c *Config) Awaits(name string) bool {
	return slices.ContainsFunc(c.Templates, func(t *Template) bool {
		return c.Roots.Surveys[t.Survey()].Baseline == "" && pattern(t.Name).fits(name)
	})
}

// With returns the file's configuration, with an environment for each of the roots that its templates can take.
func (c *Config) With(roots policy.Roots) *Config {
	c = c.Declared()
	if len(c.Templates) == 0 {
		return c
	}
	full := *c
	full.declared = c
	full.Roots = roots
	full.Environments = maps.Clone(c.Environments)
	x := expansion{Config: &full, granted: maps.Clone(c.granted), names: map[string]*Environment{}, spoken: map[string]bool{}}
	for name, env := range c.Environments {
		x.keep(name, env)
	}
	candidates := x.candidates()
	for _, root := range candidates {
		if why := x.admit(root); why != "" {
			full.Refused = append(full.Refused, root.refusal(why))
		}
	}
	x.refuseDisorder(candidates)
	return &full
}

// expansion is a configuration while its templates' environments are added.
type expansion struct {
	*Config
	granted grants
	names   map[string]*Environment // in lower case, as each is a folder on the server and a word typed on a phone
	spoken  map[string]bool         // the folders for which the file has an entry that is no template's
}

// candidate is a root, as one template sees it.
type candidate struct {
	policy.Root
	Origin
	values values
	name   string
}

func (c *candidate) refusal(why string) Refusal {
	return Refusal{Template: c.Template, Dir: c.Dir, Found: c.Found, Why: why}
}

func (x expansion) keep(name string, env *Environment) {
	x.names[strings.ToLower(name)] = env
	switch {
	case env.Origin != nil:
		origin := *env.Origin
		origin.Baseline = x.Roots.Surveys[origin.Template.Survey()].Baseline
		own := *env
		own.Origin = &origin
		x.Environments[name] = &own
	case env.Terraform != nil:
		x.spoken[branchOf(env)+" terraform "+string(env.Terraform.Dir)] = true
	}
	if env.Origin == nil && env.Ansible != nil {
		x.spoken[branchOf(env)+" ansible "+string(env.Ansible.Dir)] = true
	}
}

// candidates are in the order in which they were found, so that a newcomer never displaces anyone.
func (x expansion) candidates() (all []*candidate) {
	for _, t := range x.Templates {
		survey := x.Roots.Surveys[t.Survey()]
		place := branchOf(t.Sample) + " " + t.tool() + " "
		for _, dir := range slices.Sorted(maps.Keys(survey.Roots)) {
			c := &candidate{Root: survey.Roots[dir], values: t.valuesOf(dir)}
			c.Origin = Origin{Template: t, Dir: dir, Gone: !survey.Has(dir), Baseline: survey.Baseline}
			c.name = pattern(t.Name).fill(c.values)
			declared := x.Environments[c.name]
			overridden := declared != nil && declared.Origin != nil && declared.Origin.Dir == dir && declared.Origin.Template == t
			if !overridden && !x.spoken[place+dir] && !t.excepts(dir) && (!c.Gone || slices.Contains(c.Left, c.name)) {
				all = append(all, c)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *candidate) int { return cmp.Compare(a.Found, b.Found) })
	return all
}

func (t *Template) excepts(dir string) bool {
	return slices.ContainsFunc(t.Sample.Except, func(except RepoPath) bool {
		return doublestar.MatchUnvalidated(string(except)+"/**", dir)
	})
}

// admit adds a root's environment, or says why not.
func (x expansion) admit(c *candidate) (refusal string) {
	for _, value := range c.values {
		if !valueShape.MatchString(value) {
			return "a folder's name has to start with a letter or digit, and may go on with those, _, - and single dots"
		}
	}
	switch other := x.names[strings.ToLower(c.name)]; {
	case other != nil:
		return fmt.Sprintf("it would be called %s, and there is already an environment %s", c.name, other.Name)
	case slices.Contains(c.Barred, c.name):
		return fmt.Sprintf("it would take over the name and history of an earlier %s. If that is meant, add the entry `%[1]s: {}`", c.name)
	case len(x.Environments) >= mostEnvironments:
		return fmt.Sprintf("there are %d environments already", mostEnvironments)
	}
	f := filling{values: c.values}
	entry := f.fill(c.Template.complete, "")
	if why := x.granted.refusal(f.asks); why != "" {
		return fmt.Sprintf("%s. If that is meant, add the entry `%s: {}`", why, c.name)
	}
	var env *Environment
	where := lines{}
	if err := where.decode(entry, reflect.ValueOf(&env).Elem(), ".environments."+c.name); err != nil {
		return err.Error()
	}
	env.Origin = &c.Origin
	if err := x.checkEnvironment(c.name, env, where); err != nil {
		return err.Error()
	}
	x.granted.give(f.asks, c.name)
	x.names[strings.ToLower(c.name)] = env
	x.Environments[c.name] = env
	return ""
}

// refuseDisorder takes out the newest environment of each circle of `after`, and any that is paired across branches.
// Whatever comes after one that is missing waits for it.
func (x expansion) refuseDisorder(candidates []*candidate) {
	seniority := map[string]int{}
	for i, c := range candidates {
		if env := x.Environments[c.name]; env != nil && env.Origin == &c.Origin {
			seniority[c.name] = i + 1
		}
	}
	refuseNewest := func(names []string, why string) {
		newest := slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(seniority[a], seniority[b]) })
		x.Refused = append(x.Refused, candidates[seniority[newest]-1].refusal(why))
		delete(x.Environments, newest)
	}
	sound := map[string]bool{}
	for _, name := range x.Names() {
		for x.Environments[name] != nil {
			if first := x.elsewhere(x.Environments[name]); first != "" {
				refuseNewest([]string{name, first}, name+" would come after "+first+", which has another repo, branch or clone_url")
			} else if cycle := x.cycle([]string{name}, sound); cycle != nil {
				refuseNewest(cycle, "these would wait for each other for ever: "+strings.Join(cycle, " → "))
			} else {
				break
			}
		}
	}
}

// elsewhere returns an environment in `after` that is on another branch, or "".
func (x expansion) elsewhere(env *Environment) string {
	for _, first := range env.After {
		if other := x.Environments[first]; other != nil && branchOf(other) != branchOf(env) {
			return first
		}
	}
	return ""
}
