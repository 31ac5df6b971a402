package policy

import (
	"slices"
	"strings"
	"time"
)

// Person is one human, whatever number of accounts they have.
type Person struct {
	Name   string   `json:"name"`   // their first login
	Logins []string `json:"logins"` // in lower case
	Slack  string   `json:"slack"`
	Emails []string `json:"emails,omitempty"`
}

// Rules are an environment's settings for the gate. Lists of people hold each Person's Name.
type Rules struct {
	People             []Person
	Admins             []string
	Approvers          []string
	Destroyers         []string // if there are any, only they may allow a destroy
	Teams              Teams
	BreakGlass         []string
	Approvals          int
	SelfApproval       bool
	BarMerger          bool
	HoldUnknownAuthors bool
	Expires            time.Duration
	Remind             time.Duration // 0 for no reminders
	Verify             bool          // checks follow each apply
	Soak               time.Duration
	Destroy            DestroyRules
	RequiredChecks     []RequiredCheck
	Windows            []Window
	Drift              DriftRules

	unreadable []Membership
}

// Accounts pins each lower-case login to GitHub's numeric id, which survives a rename.
type Accounts map[string]int64

func (g Gate) person(match func(Person) bool) (Person, bool) {
	if i := slices.IndexFunc(g.Rules.People, match); i >= 0 {
		return g.Rules.People[i], true
	}
	return Person{}, false
}

// listed returns the people named in any of the lists, in the order of the configuration.
func (g Gate) listed(lists ...[]string) []Person {
	names := slices.Concat(lists...)
	return filter(g.Rules.People, func(p Person) bool { return slices.Contains(names, p.Name) })
}

// is errs towards yes: a match only ever bars someone from approving.
func (g Gate) is(p Person, who Identity) bool {
	return slices.ContainsFunc(p.Logins, func(login string) bool {
		return strings.EqualFold(login, who.Login) || who.ID != 0 && who.ID == g.Accounts[login]
	}) || slices.ContainsFunc(p.Emails, func(email string) bool {
		return who.Email != "" && strings.EqualFold(email, who.Email)
	})
}

// owns goes by the pinned id alone, for where a match lets code run: a login can pass to someone else.
func (g Gate) owns(p Person, account Identity) bool {
	return account.ID != 0 && slices.ContainsFunc(p.Logins, func(login string) bool { return g.Accounts[login] == account.ID })
}

func (g Gate) known(who Identity) bool {
	_, ok := g.person(func(p Person) bool { return g.is(p, who) })
	return ok
}

// contributors are a commit's authors as Git and GitHub name them.
func (g Gate) contributors(c Commit) []Identity {
	if g.Rules.BarMerger {
		return slices.Concat(c.Authors, c.Mergers)
	}
	return c.Authors
}

func (g Gate) authors(c Commit) []Identity { return slices.Concat(g.contributors(c), g.attributed(c)) }

func (g Gate) wrote(p Person, c Commit) bool {
	return slices.ContainsFunc(g.authors(c), func(who Identity) bool { return g.is(p, who) })
}

func includes(people []Person, p Person) bool {
	return slices.ContainsFunc(people, func(other Person) bool { return other.Name == p.Name })
}
