package policy

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A contributor with no account may be an approver. Someone has to say who it is, and answers for having said so.

// Nobody is the answer for a contributor who is not on the team, such as a bot.
const Nobody = "nobody"

// UnknownAuthor is a contributor to a run who has no account, and whom neither `people` nor an Attribution names.
type UnknownAuthor struct {
	ID      string
	Who     Identity
	Commits []string
}

// Answer is what someone typed for one UnknownAuthor.
type Answer struct {
	ID    string `json:"id"`
	Login string `json:"login"`
}

// Attribution is a remembered Answer. It holds in every environment.
type Attribution struct {
	ID      string    `json:"id"`
	Who     Identity  `json:"who"`
	Person  string    `json:"person,omitempty"` // empty for nobody on the team
	By      string    `json:"by"`
	At      time.Time `json:"at"`
	Commits []string  `json:"commits"` // those that it was asked about
	// Seconded: someone else has since approved a run that showed it. Until then it is one person's word,
	// and they count as an author of all that the contributor writes.
	Seconded bool `json:"seconded,omitempty"`
}

// Attributions are by ID.
type Attributions map[string]Attribution

func (a Attribution) String() string {
	if a.Person == "" {
		return a.Who.String() + " is nobody on the team"
	}
	return a.Who.String() + " is " + a.Person
}

// implicates reports whether giving the answer made its giver an author of the commit.
func (a Attribution) implicates(c Commit) bool {
	return !a.Seconded || slices.Contains(a.Commits, c.SHA)
}

// contributorID is the same wherever an address turns up. A name alone, such as "an unknown pusher", may be
// someone else in each commit.
func contributorID(who Identity, c Commit) string {
	key := strings.ToLower(who.Email)
	if key == "" {
		key = c.key() + " " + who.Name
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(key)))
}

// attributions returns the answers that concern the commit.
func (g Gate) attributions(c Commit) (found []Attribution) {
	for _, who := range g.contributors(c) {
		if who.hasAccount() {
			continue
		}
		if a, answered := g.Attributions[contributorID(who, c)]; answered {
			found = append(found, a)
		}
	}
	return found
}

// attributed returns those who are authors of the commit because of an answer.
func (g Gate) attributed(c Commit) (authors []Identity) {
	account := func(login string) Identity { return Identity{ID: g.Accounts[login], Login: login} }
	for _, a := range g.attributions(c) {
		if a.Person != "" {
			authors = append(authors, account(a.Person))
		}
		if a.implicates(c) {
			authors = append(authors, account(a.By))
		}
	}
	return authors
}

// UnknownAuthors returns the run's contributors whom nobody has yet named.
func (g Gate) UnknownAuthors(r *Run) (unknown []UnknownAuthor) {
	for _, c := range r.Range {
		for _, who := range g.contributors(c) {
			// Who pushed a commit from before the first sight is a matter of its origin, which is not judged.
			if who.hasAccount() || g.known(who) || c.Exempt && who.Email == "" {
				continue
			}
			id := contributorID(who, c)
			if _, answered := g.Attributions[id]; answered {
				continue
			}
			i := slices.IndexFunc(unknown, func(u UnknownAuthor) bool { return u.ID == id })
			if i < 0 {
				i = len(unknown)
				unknown = append(unknown, UnknownAuthor{ID: id, Who: who})
			}
			unknown[i].Commits = append(unknown[i].Commits, c.SHA)
		}
	}
	return unknown
}

func (g Gate) judgeKnownAuthors(r *Run, v *Verdict) []Finding {
	for _, c := range r.Range {
		for _, a := range g.attributions(c) {
			if a.implicates(c) && !slices.ContainsFunc(v.Attributed, func(other Attribution) bool { return other.ID == a.ID }) {
				v.Attributed = append(v.Attributed, a)
			}
		}
	}
	unknown := g.UnknownAuthors(r)
	if len(unknown) == 0 {
		return nil
	}
	var contributors []string
	for _, u := range unknown {
		contributors = append(contributors, u.Who.String())
	}
	f := Warning.finding(TopicUnknownAuthors, "No account is known for %s, who contributed and may be an approver.", sentence(unique(contributors), "and"))
	if g.Rules.HoldUnknownAuthors && !g.Rules.SelfApproval {
		f.Level = Hold
		f.Text += " Press Identify to say who that is. Whoever does counts as an author, so leave it to one if you can."
		v.Unknown = unknown
	}
	return []Finding{f}
}

// Named returns the person that a typed answer means, which is the zero Person for Nobody.
func (g Gate) Named(typed string) (Person, error) {
	login := strings.ToLower(strings.Trim(typed, " \t\u00a0@.\"“”"))
	p, found := g.person(func(p Person) bool { return slices.Contains(p.Logins, login) })
	if !found && login != Nobody && login != "nobody on the team" {
		return p, refuse("%q is not a login in `people`. Type one of those, or %s.", typed, Nobody)
	}
	return p, nil
}

// attribute remembers the answers of an Identify, and writes them into its decision.
func (g Gate) attribute(r *Run, answers []Answer, d *Decision) error {
	var given []Attribution
	for _, u := range g.UnknownAuthors(r) {
		i := slices.IndexFunc(answers, func(a Answer) bool { return a.ID == u.ID })
		if i < 0 {
			continue
		}
		named, err := g.Named(answers[i].Login)
		if err != nil {
			return err
		}
		given = append(given, Attribution{ID: u.ID, Who: u.Who, Person: named.Name, By: d.By, At: g.Now, Commits: u.Commits})
	}
	if len(given) == 0 {
		return refuse("That names none of the contributors who are still unknown. Press Identify again.")
	}
	var said []string
	for _, a := range given {
		g.Attributions[a.ID] = a
		said = append(said, a.String())
	}
	d.Reason = strings.Join(said, "; ")
	return nil
}

// second marks the answers that an approver has now seen and had no part in.
func (g Gate) second(r *Run, approver Person) {
	for _, c := range r.Range {
		for _, a := range g.attributions(c) {
			if !g.wrote(approver, c) {
				a.Seconded = true
				g.Attributions[a.ID] = a
			}
		}
	}
}
