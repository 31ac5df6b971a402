package policy

import (
	"slices"
	"strings"
	"time"
)

// Team is a GitHub team, as org/slug, or the id of a Slack user group.
type Team string

// OnGitHub tells the two apart.
func (t Team) OnGitHub() bool { return strings.Contains(string(t), "/") }

// Teams are those that an environment's lists name besides people.
type Teams struct {
	Approvers, Admins, Destroyers []Team
}

// All returns each team once.
func (t Teams) All() []Team {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Approvers, t.Admins, t.Destroyers))))
}

// Membership is what was last read of a team.
type Membership struct {
	Team    Team      `json:"team"`
	People  []string  `json:"people,omitempty"`  // those of its members who are in `people`
	Problem string    `json:"problem,omitempty"` // why it could not be read; it then has no People
	AskedAt time.Time `json:"asked_at"`
}

// Since says what has changed since an earlier reading, for the audit record. It is empty if nothing has.
func (m Membership) Since(old Membership) string {
	if m.Problem != "" {
		if old.Problem != "" {
			return ""
		}
		return string(m.Team) + " cannot be read, and grants nothing: " + m.Problem
	}
	var changes []string
	if joined := filter(m.People, func(name string) bool { return !slices.Contains(old.People, name) }); len(joined) > 0 {
		changes = append(changes, "now has "+strings.Join(joined, ", "))
	}
	if left := filter(old.People, func(name string) bool { return !slices.Contains(m.People, name) }); len(left) > 0 {
		changes = append(changes, "no longer has "+strings.Join(left, ", "))
	}
	if len(changes) == 0 && (old.Problem != "" || old.AskedAt.IsZero()) {
		changes = []string{"has nobody who is in people"}
	}
	if len(changes) == 0 {
		return ""
	}
	return string(m.Team) + " " + strings.Join(changes, "; ") + "."
}

// PeopleAmong returns who has one of the GitHub accounts, or of the Slack ids. A login that has changed hands matches nobody.
func (g Gate) PeopleAmong(accounts []Identity, slackIDs []string) (names []string) {
	for _, p := range g.Rules.People {
		if slices.Contains(slackIDs, p.Slack) || slices.ContainsFunc(accounts, func(account Identity) bool { return g.owns(p, account) }) {
			names = append(names, p.Name)
		}
	}
	return names
}

// WithMembers returns the rules with the members of their teams in their lists. A team that was never read has none.
func (r Rules) WithMembers(known map[Team]Membership) Rules {
	join := func(names []string, teams []Team) []string {
		names = slices.Clone(names)
		for _, team := range teams {
			names = append(names, known[team].People...)
		}
		return names
	}
	r.Approvers = join(r.Approvers, r.Teams.Approvers)
	r.Admins = join(r.Admins, r.Teams.Admins)
	r.Destroyers = join(r.Destroyers, r.Teams.Destroyers)
	for _, team := range r.Teams.All() {
		if known[team].Problem != "" {
			r.unreadable = append(r.unreadable, known[team])
		}
	}
	return r
}

func (g Gate) judgeTeams(r *Run, _ *Verdict) (findings []Finding) {
	for _, m := range g.Rules.unreadable {
		if r.State.Open() {
			findings = append(findings, Warning.finding(topicApprovers, "Nobody counts as a member of %s, since it cannot be read: %s", m.Team, m.Problem))
		}
	}
	return findings
}
