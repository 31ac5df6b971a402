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
	BreakGlass         []string
	Approvals          int
	SelfApproval       bool
	BarMerger          bool
	HoldUnknownAuthors bool
	Expires            time.Duration
	Destroy            DestroyRules
	RequiredChecks     []RequiredCheck
	Windows            []Window
	Drift              DriftRules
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

// unpinned reports a login that GitHub does not know: a typo, or a rename from before we first saw it.
func (g Gate) unpinned(p Person) bool {
	return slices.ContainsFunc(p.Logins, func(login string) bool { return g.Accounts[login] == 0 })
}

// covers reports whether p counts as a second person for c (G5).
func (g Gate) covers(p Person, c Commit) bool {
	if g.Rules.SelfApproval || p.Name == g.glassBrokenBy {
		return true
	}
	// Any account that is nobody else's could be the real one of a person whose login is wrong.
	mayBe := g.unpinned(p) && slices.ContainsFunc(g.authors(c), func(who Identity) bool {
		return who.hasAccount() && !g.known(who)
	})
	return !mayBe && !g.wrote(p, c)
}

// commitsToApprove is what approvers have to cover. With an empty range, or for a repair, that includes the request for the run.
func (r *Run) commitsToApprove() []Commit {
	if len(r.Range) > 0 && r.Repair == "" {
		return r.Range
	}
	return append(slices.Clone(r.Range), Commit{SHA: r.Commit, Origin: Merged, Authors: []Identity{{Login: r.AskedBy}}})
}

func filter[T any](all []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// names joins people's names for a sentence.
func names(people []Person) string {
	all := make([]string, len(people))
	for i, p := range people {
		all[i] = p.Name
	}
	return sentence(all, "or")
}

// sentence joins the first few words of a list, and counts the rest.
func sentence(words []string, conjunction string) string {
	const most = 6
	if len(words) > most {
		words = append(slices.Clone(words[:most-1]), count(len(words)-most+1, "other"))
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
