package config

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

func (c *Config) check(where lines) error {
	_, _, err := net.SplitHostPort(c.Listen)
	switch {
	case c.DataDir == "":
		return where.mistake(".data_dir", "this is required: the folder for plangate's database and workspaces")
	case strings.HasPrefix(c.DataDir, "~"), strings.HasPrefix(c.DataDir, "$"):
		return where.mistake(".data_dir", "~ and $NAME are not expanded here: write the whole path")
	case err != nil:
		return where.mistake(".listen", "%q is not an address such as 127.0.0.1:8080", c.Listen)
	case c.Workers < 1:
		return where.mistake(".workers", "this must be at least 1")
	case c.GitHub.Poll <= 0:
		return where.mistake(".github.poll", "this must be longer than 0: webhooks can be lost")
	case len(c.Environments)+len(c.Templates) == 0:
		return where.mistake(".environments", "at least one environment is required")
	}
	if c.people, err = c.roster(where); err != nil {
		return err
	}
	if c.admins, c.adminTeams, err = c.people.grantees(c.Admins, where, ".admins"); err != nil {
		return err
	}
	for _, name := range c.Names() {
		if err := c.checkEnvironment(name, c.Environments[name], where); err != nil {
			return err
		}
	}
	if err := c.checkTemplates(); err != nil {
		return err
	}
	return c.checkOrder(where)
}

func (c *Config) checkEnvironment(name string, env *Environment, where lines) error {
	env.Name = name
	env.Rules = policy.Rules{People: c.people.all, Admins: c.admins, Teams: policy.Teams{Admins: c.adminTeams}}
	if env.Origin != nil { // `after: [app-dev]` is for the template's other environments
		env.After = slices.DeleteFunc(env.After, func(first string) bool { return first == name })
	}
	if err := env.check(c.people, where); err != nil {
		return err
	}
	return env.checkIdentity(c.Identity, where)
}

// checkSeparate refuses a list that lacks its brackets, which as one entry would silently match nothing.
// A comma after a quote or a brace may be part of an instance's key, or of a pattern's alternatives.
func checkSeparate(entries []string, where lines, key string) error {
	for i, entry := range entries {
		if before, _, found := strings.Cut(entry, ", "); found && !strings.ContainsAny(before, `"{`) {
			return where.mistakeIn(key, i, "%q is read as one entry; for several, write a list: [one, two]", entry)
		}
	}
	return nil
}

type roster struct {
	all     []policy.Person
	byLogin map[string]string // to the person's name
}

// roster makes sure that no account belongs to two people, who could then approve each other.
func (c *Config) roster(where lines) (roster, error) {
	r := roster{byLogin: map[string]string{}}
	for i, p := range c.People {
		at := fmt.Sprintf(".people[%d]", i)
		if len(p.GitHub) == 0 || p.Slack == "" {
			return r, where.mistake(at, "a person needs both github and slack")
		}
		if slices.ContainsFunc(r.all, func(other policy.Person) bool { return other.Slack == string(p.Slack) }) {
			return r, where.mistake(at+".slack", "%s is listed twice; for one person with two accounts, write github: [one, two]", p.Slack)
		}
		person := policy.Person{Name: string(p.GitHub[0]), Slack: string(p.Slack), Emails: p.Emails}
		if err := checkSeparate(p.Emails, where, at+".emails"); err != nil {
			return r, err
		}
		for k, login := range p.GitHub {
			if r.byLogin[string(login)] != "" {
				return r, where.mistakeIn(at+".github", k, "%s is listed twice", login)
			}
			r.byLogin[string(login)] = person.Name
			person.Logins = append(person.Logins, string(login))
		}
		r.all = append(r.all, person)
	}
	return r, nil
}

// names turns logins into the distinct people they belong to.
func (r roster) names(logins []Login, where lines, key string) ([]string, error) {
	var names []string
	for i, login := range logins {
		name := r.byLogin[string(login)]
		if name == "" {
			return nil, where.mistakeIn(key, i, "%s", r.stranger(login))
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// stranger says what to do about a login that is nobody's.
func (r roster) stranger(login Login) string {
	advice := fmt.Sprintf("%q is not in people; add them there", login)
	if nearest := Nearest(string(login), slices.Sorted(maps.Keys(r.byLogin))); nearest != "" {
		advice += fmt.Sprintf(", or did you mean %q?", nearest)
	}
	return advice
}
