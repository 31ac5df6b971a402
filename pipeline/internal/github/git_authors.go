package github

import (
	"context"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"

	"github.com/plangate/plangate/policy"
)

// mostAccountLookups bounds what one merge of a long branch costs. Beyond it, contributors count by e-mail alone.
const mostAccountLookups = 250

// AddGitAuthors adds the authors whom Git names and GitHub's lists left out, as for a stack of pull requests or a merge
// that was pushed by hand. own is the commit itself, and brought those that it merges. It asks once for each new address.
func (c *Client) AddGitAuthors(ctx context.Context, repo string, commit *policy.Commit, own LineCommit, brought []LineCommit) error {
	authors := roster(commit.Authors)
	asked := map[string]bool{}
	isNew := func(who policy.Identity) bool { return !asked[strings.ToLower(who.Email)] && !authors.has(who) }
	read := func(g LineCommit) (*github.RepositoryCommit, error) {
		asked[strings.ToLower(g.Author.Email)] = true
		asked[strings.ToLower(g.Committer.Email)] = true
		r, err := c.open(ctx, repo)
		if err != nil {
			return nil, err
		}
		details, err := r.readCommit(ctx, g.SHA)
		return details, c.failed(repo, err)
	}
	for _, g := range brought {
		switch {
		case !isNew(g.Author) && !isNew(g.Committer):
		case len(asked) >= mostAccountLookups:
			author := contributor(nil, g.Author.Name, g.Author.Email)
			committer := contributor(nil, g.Committer.Name, g.Committer.Email)
			authors = append(authors, author, committer)
		default:
			details, err := read(g)
			if err != nil {
				return err
			}
			authors.addCommit(details)
		}
		authors.addCoAuthors(g.Message)
	}
	for _, g := range brought {
		authors.credit(g.Author)
		authors.credit(g.Committer)
	}
	// A rebased copy keeps its author. A squash is GitHub's own, and may be in the name of whoever merged.
	if own.Parents == 1 && commit.Origin == policy.Merged && isNew(own.Author) {
		details, err := read(own)
		if err != nil {
			return err
		}
		author := contributor(details.Author, own.Author.Name, own.Author.Email)
		merged := slices.ContainsFunc(commit.Mergers, func(merger policy.Identity) bool { return merger.ID != 0 && merger.ID == author.ID })
		if !merged || !signedByGitHub(details) {
			authors = append(authors, author)
		}
	}
	commit.Authors = authors.identities()
	return nil
}

// has reports whether the roster knows the address, or the account that a noreply address names.
func (r roster) has(who policy.Identity) bool { return slices.ContainsFunc(r, mentionOf(who)) }

// credit records that someone whom the roster may know as a co-author has made a commit too.
func (r roster) credit(who policy.Identity) {
	isTheirs := mentionOf(who)
	for i := range r {
		r[i].CoAuthor = r[i].CoAuthor && !isTheirs(r[i])
	}
}

func mentionOf(who policy.Identity) func(policy.Identity) bool {
	who = contributor(nil, who.Name, who.Email)
	return func(other policy.Identity) bool {
		return who.Equal(other) || equalAndSet(who.Email, other.Email) || who.ID != 0 && who.ID == other.ID
	}
}

func (r repository) readCommit(ctx context.Context, sha string) (*github.RepositoryCommit, error) {
	details, _, err := r.api.Repositories.GetCommit(ctx, r.owner, r.name, sha, &github.ListOptions{PerPage: 1})
	if err != nil {
		return nil, needs("read commit "+sha, readContents, err)
	}
	return details, nil
}
