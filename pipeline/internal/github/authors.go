package github

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v66/github"

	"github.com/plangate/plangate/policy"
)

// GitHub's own accounts, known by login because their ids differ on Enterprise Server.
const (
	webFlowLogin    = "web-flow"
	mergeQueueLogin = "github-merge-queue[bot]"
	ghostLogin      = "ghost"
)

// exists is false for null, for {} and for the placeholder of deleted accounts.
func exists(account *github.User) bool {
	return account.GetID() != 0 && account.GetLogin() != ghostLogin
}

// signedByGitHub needs the signature too, since anyone can type web-flow's address.
func signedByGitHub(c *github.RepositoryCommit) bool {
	return c.GetCommitter().GetLogin() == webFlowLogin && c.GetCommit().GetVerification().GetVerified()
}

var noreplyAddress = regexp.MustCompile(`(?i)^(?:(\d{1,18})\+)?([^@+\s]+)@users\.noreply\.`)

// contributor joins what Git says of someone to the account, if any, that GitHub or the address itself names.
func contributor(account *github.User, name, email string) policy.Identity {
	who := policy.Identity{Name: name, Email: email}
	if exists(account) {
		who.ID = account.GetID()
		who.Login = account.GetLogin()
	} else if parts := noreplyAddress.FindStringSubmatch(email); parts != nil && parts[2] != ghostLogin {
		who.ID, _ = strconv.ParseInt(parts[1], 10, 64) // Older addresses have no id.
		who.Login = parts[2]
	}
	if who == (policy.Identity{}) {
		who.Name = "a deleted account"
	}
	return who
}

var (
	coAuthorLine = regexp.MustCompile(`(?im)^[ \t*>-]*co-authored-by[ \t]*:(.*)$`)
	emailAddress = regexp.MustCompile(`[^\s<>(),;"]+@[^\s<>(),;"]+`)
)

// coAuthors reads Co-authored-by lines more loosely than Git does: anywhere in the message, where a squash leaves
// them, and with or without brackets. A name too many only bars one more person from approving.
func coAuthors(message string) []policy.Identity {
	var found []policy.Identity
	for _, line := range coAuthorLine.FindAllStringSubmatch(message, -1) {
		names := emailAddress.Split(line[1], -1)
		emails := emailAddress.FindAllString(line[1], -1)
		for i, email := range emails {
			found = append(found, contributor(nil, strings.Trim(names[i], " \t\r<>(),;\""), email))
		}
		if name := strings.Trim(line[1], " \t\r<>"); len(emails) == 0 && name != "" {
			who := policy.Identity{Name: name}
			if login, mention := strings.CutPrefix(name, "@"); mention {
				who.Login = login
			}
			found = append(found, who)
		}
	}
	return found
}

// roster collects mentions of people, with repeats.
type roster []policy.Identity

func (r *roster) addAccount(account *github.User) { *r = append(*r, contributor(account, "", "")) }

func (r *roster) addPull(p *pull) {
	r.addAccount(p.User)
	for _, own := range p.commits {
		r.addCommit(own)
	}
	for _, pusher := range p.pushers {
		r.addAccount(pusher)
	}
}

func (r *roster) addCommit(c *github.RepositoryCommit) {
	author := c.GetCommit().GetAuthor()
	committer := c.GetCommit().GetCommitter()
	*r = append(*r, contributor(c.Author, author.GetName(), author.GetEmail()))
	if !signedByGitHub(c) {
		*r = append(*r, contributor(c.Committer, committer.GetName(), committer.GetEmail()))
	}
	r.addCoAuthors(c.GetCommit().GetMessage())
}

func (r *roster) addCoAuthors(message string) {
	for _, who := range coAuthors(message) {
		who.CoAuthor = true
		*r = append(*r, who)
	}
}

// identities lists everyone once, in order of first mention. An account that used two real addresses is listed
// with each, because either may be the one by which the configuration knows a person.
func (r roster) identities() []policy.Identity {
	var list []policy.Identity
	for _, who := range r {
		who = r.link(who)
		if who.Login == mergeQueueLogin {
			continue
		}
		i := slices.IndexFunc(list, func(other policy.Identity) bool { return same(who, other) })
		if i < 0 {
			list = append(list, who)
			continue
		}
		list[i].CoAuthor = list[i].CoAuthor && who.CoAuthor
		list[i].Name = cmp.Or(list[i].Name, who.Name)
		list[i].Email = cmp.Or(realAddress(list[i]), realAddress(who), list[i].Email, who.Email)
	}
	return list
}

// link gives a mention the account that another mention shows for the same address or login.
func (r roster) link(who policy.Identity) policy.Identity {
	for _, other := range r {
		if who.ID == 0 && other.ID != 0 && (equalAndSet(who.Email, other.Email) || equalAndSet(who.Login, other.Login)) {
			who.ID = other.ID
			who.Login = other.Login
		}
	}
	return who
}

func same(a, b policy.Identity) bool {
	switch {
	case a.ID != b.ID:
		return false
	case a.ID != 0:
		return realAddress(a) == "" || realAddress(b) == "" || strings.EqualFold(a.Email, b.Email)
	default:
		return a.Equal(b) || equalAndSet(a.Email, b.Email)
	}
}

// realAddress is empty for a noreply address, which says no more than the account does.
func realAddress(who policy.Identity) string {
	if noreplyAddress.MatchString(who.Email) {
		return ""
	}
	return who.Email
}

func equalAndSet(a, b string) bool { return a != "" && strings.EqualFold(a, b) }
