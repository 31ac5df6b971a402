package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
)

// Grantee is who is given a right: a login, a GitHub team as org/slug, or the id of a Slack user group.
type Grantee string

var (
	granteeShape = regexp.MustCompile(`^@?[A-Za-z0-9][\w-]*(/[\w-][\w.-]*)?$`)
	groupShape   = regexp.MustCompile(`^S[A-Z0-9]{8,}$`)
)

// UnmarshalText takes @Org/Team as org/team.
func (g *Grantee) UnmarshalText(text []byte) error {
	*g = Grantee(text)
	if !groupShape.Match(text) {
		*g = Grantee(strings.ToLower(strings.TrimPrefix(string(text), "@")))
	}
	return expect(granteeShape, string(text),
		"%q is not a GitHub login, a team such as acme/platform, or a Slack user group's id such as S01AAAAAAAA; for several, write a list: [one, two]")
}

// grantees sorts a list into the distinct people and the teams that it names.
func (r roster) grantees(list []Grantee, where lines, key string) (names []string, teams []policy.Team, err error) {
	for i, entry := range list {
		name := r.byLogin[strings.ToLower(string(entry))]
		switch team := policy.Team(entry); {
		case name != "" && !slices.Contains(names, name):
			names = append(names, name)
		case name != "":
		case team.OnGitHub() || groupShape.MatchString(string(entry)):
			teams = append(teams, team)
		default:
			return nil, nil, where.mistakeIn(key, i, "%s", r.stranger(Login(entry)))
		}
	}
	return names, teams, nil
}

// Teams returns every team that the file names.
func (c *Config) Teams() []policy.Team {
	var all policy.Teams
	for _, env := range c.Entries() {
		all.Approvers = append(all.Approvers, env.Rules.Teams.All()...)
	}
	return all.All()
}
