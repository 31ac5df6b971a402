package policy

import "slices"

// Commit is one entry of a run's range, with where it came from and who wrote it.
type Commit struct {
	SHA     string     `json:"sha"`
	Subject string     `json:"subject"`
	Origin  Origin     `json:"origin"`
	Why     string     `json:"why,omitempty"` // for people, when the origin is not Merged
	URL     string     `json:"url,omitempty"` // where to read it, in that case
	Pulls   []Pull     `json:"pulls,omitempty"`
	Authors []Identity `json:"authors"`
	Mergers []Identity `json:"mergers,omitempty"`
	// Exempt: it was already there when the environment was first seen, so its origin is not judged.
	Exempt bool `json:"exempt,omitempty"`
	// Lost is set on an entry that stands for a force push: the commit that is no longer on the branch.
	Lost string `json:"lost,omitempty"`
}

// Origin is how a commit reached the branch.
type Origin string

// Only Merged passes the gate by itself.
const (
	Merged     Origin = "merged"     // by a pull request into this branch, and all its authors are known
	Pushed     Origin = "pushed"     // GitHub says that it was pushed, or force-pushed
	Unverified Origin = "unverified" // GitHub cannot show which, or cannot list every author
	Rewritten  Origin = "rewritten"
)

// Pull is a merged pull request.
type Pull struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Author string `json:"author"`
	URL    string `json:"url"`
	Head   string `json:"head"`
}

// Identity is a contributor as GitHub or Git names them. ID 0 with no Login means that no account is known.
type Identity struct {
	ID    int64  `json:"id,omitempty"`
	Login string `json:"login,omitempty"`
	Name  string `json:"name,omitempty"`
	Email string `json:"email,omitempty"`
	// CoAuthor: only Co-authored-by lines name them. It explains a refusal, and decides nothing.
	CoAuthor bool `json:"co_author,omitempty"`
}

// key keeps a force push apart from the commit that it left at the head.
func (c Commit) key() string {
	if c.Lost != "" {
		return c.Lost + ".." + c.SHA
	}
	return c.SHA
}

// String names the contributor as people would know them.
func (i Identity) String() string {
	switch {
	case i.Login != "":
		return i.Login
	case i.Name != "" && i.Email != "":
		return i.Name + " <" + i.Email + ">"
	default:
		return i.Name + i.Email
	}
}

func (i Identity) hasAccount() bool { return i.ID != 0 || i.Login != "" }

// Misses returns one of these commits that the run's range lacks, or has without one of its authors.
func (r *Run) Misses(commits []Commit) (Commit, bool) {
	for _, c := range commits {
		i := slices.IndexFunc(r.Range, func(own Commit) bool { return own.key() == c.key() })
		if i < 0 || slices.ContainsFunc(c.Authors, func(who Identity) bool { return !slices.ContainsFunc(r.Range[i].Authors, who.same) }) {
			return c, true
		}
	}
	return Commit{}, false
}

func (i Identity) same(other Identity) bool { return i.Equal(other) || i.ID != 0 && i.ID == other.ID }

// Equal reports whether two mentions give the same account, name and address, in whatever role.
func (i Identity) Equal(other Identity) bool {
	i.CoAuthor = other.CoAuthor
	return i == other
}
