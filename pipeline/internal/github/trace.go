package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/go-github/v66/github"

	"github.com/plangate/plangate/policy"
)

// LineCommit is a commit of a branch's first-parent line, as Git has it.
type LineCommit struct {
	SHA, Subject, Message string
	Parents               int
	Author, Committer     policy.Identity // name and e-mail
}

// Trace finds how each wanted commit reached the branch, and who wrote it. The line runs from the oldest wanted
// commit to the branch's head, because a rebase is recognized by its last commit, which may not be wanted.
// GitHub lags after a merge, so an Unverified commit is worth asking about again.
// With an error it returns the commits that it had traced by then, so that the next try need not start over.
func (c *Client) Trace(ctx context.Context, repo, branch string, line []LineCommit, wanted []string) ([]policy.Commit, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	r, err := c.open(ctx, repo)
	if err != nil {
		return nil, err
	}
	t := tracer{
		repo:     r,
		branch:   branch,
		line:     line,
		position: map[string]int{},
		// A move adds a commit or more, so the line bounds the search, with some room for force pushes.
		activity: activity{repo: r, branch: branch, pagesLeft: len(line)/pageSize + 3},
		listed:   map[int][]*github.PullRequest{},
		pulls:    map[int]*pull{},
		layered:  map[int]bool{},
	}
	for i, commit := range line {
		t.position[commit.SHA] = i
	}
	var commits []policy.Commit
	for _, sha := range wanted {
		i, ok := t.position[sha]
		if !ok {
			return nil, fmt.Errorf("%s: commit %s is not on the first-parent line of %s", repo, sha, branch)
		}
		e, err := t.gather(ctx, i)
		if err != nil {
			return commits, c.failed(repo, err)
		}
		commits = append(commits, e.commit())
	}
	return commits, nil
}

// tracer holds GitHub's answers for one Trace and no longer, since an empty one may only be late.
type tracer struct {
	repo     repository
	branch   string
	line     []LineCommit
	position map[string]int // in line, by SHA
	activity activity
	listed   map[int][]*github.PullRequest // by position
	pulls    map[int]*pull                 // by number
	layered  map[int]bool                  // those whose layers have been looked for
}

// straight reports whether the line has no merge commit from first to last, inclusive.
func (t *tracer) straight(first, last int) bool {
	return !slices.ContainsFunc(t.line[first:last+1], func(c LineCommit) bool { return c.Parents != 1 })
}

func (t *tracer) gather(ctx context.Context, i int) (commitFacts, error) {
	e := commitFacts{LineCommit: t.line[i]}
	var err error
	if e.arrival, err = t.arrival(ctx, i); err != nil {
		return e, err
	}
	e.activityDenied = t.activity.denied
	if e.pulls, e.unplaced, err = t.pullsOf(ctx, i); err != nil {
		return e, err
	}
	if origin, _ := e.origin(); origin == policy.Merged {
		return e, nil
	}
	// The signature may yet prove a merge. If not, the commit's own accounts are among the authors.
	e.details, err = t.repo.readCommit(ctx, e.SHA)
	return e, err
}

// commitFacts is what Git and GitHub say about one commit of the line.
type commitFacts struct {
	LineCommit
	arrival        *move // nil if the activity log is silent
	activityDenied bool
	pulls          []*pull
	unplaced       int                      // a merged pull request that names no merge commit, or 0
	details        *github.RepositoryCommit // nil if the rest proves a merge
}

// all returns the commit's pull requests, and the layers of their stacks that came with them.
func (e commitFacts) all() []*pull {
	all := slices.Clone(e.pulls)
	for _, p := range e.pulls {
		for _, layer := range p.layers {
			if !slices.Contains(all, layer) {
				all = append(all, layer)
			}
		}
	}
	return all
}

// origin never trusts a merged pull request alone: GitHub also calls it merged when its commits are pushed by hand.
func (e commitFacts) origin() (origin policy.Origin, why string) {
	if e.arrival.isPush() {
		how := "pushed directly"
		if e.arrival.Kind == forcePush {
			how = "force-pushed"
		}
		return policy.Pushed, how + " by " + cmp.Or(e.pusher().Login, e.pusher().Name)
	}
	if e.unplaced != 0 {
		return policy.Unverified, fmt.Sprintf("GitHub does not say which commit merged #%d", e.unplaced)
	}
	if len(e.pulls) == 0 {
		return policy.Unverified, "GitHub shows no pull request that merged it into this branch"
	}
	for _, p := range e.all() {
		if p.lacksLayer && e.Parents == 1 { // the commits of a merge are in Git
			return policy.Unverified, fmt.Sprintf("GitHub does not show the pull request below #%d in its stack, so not all its authors are known",
				p.GetNumber())
		}
		if len(p.commits) == 0 || len(p.commits) < p.GetCommits() {
			return policy.Unverified, fmt.Sprintf("GitHub lists only %d of the %d commits of #%d, so not all its authors are known",
				len(p.commits), p.GetCommits(), p.GetNumber())
		}
	}
	if slices.ContainsFunc(e.pulls, e.mergedByGitHub) {
		return policy.Merged, ""
	}
	why = fmt.Sprintf("GitHub does not show whether #%d was merged or pushed by hand", e.pulls[0].GetNumber())
	if e.activityDenied {
		why += " (the repository's activity log cannot be read)"
	}
	return policy.Unverified, why
}

func (e commitFacts) mergedByGitHub(p *pull) bool {
	if p.GetMergeCommitSHA() == p.GetHead().GetSHA() {
		return false // GitHub never fast-forwards.
	}
	return e.arrival.isMerge() || e.arrival == nil && p.GetMergeCommitSHA() == e.SHA && signedByGitHub(e.details)
}

func (e commitFacts) pusher() policy.Identity {
	if e.arrival == nil || !exists(e.arrival.Actor) {
		return policy.Identity{Name: "an unknown pusher"}
	}
	return contributor(e.arrival.Actor, "", "")
}

func (e commitFacts) commit() policy.Commit {
	c := policy.Commit{SHA: e.SHA, Subject: e.Subject}
	c.Origin, c.Why = e.origin()
	var authors, mergers roster
	for _, p := range e.all() {
		c.Pulls = append(c.Pulls, policy.Pull{
			Number: p.GetNumber(),
			Title:  p.GetTitle(),
			Author: cmp.Or(p.GetUser().GetLogin(), ghostLogin),
			URL:    p.GetHTMLURL(),
			Head:   p.GetHead().GetSHA(),
		})
		mergers.addAccount(p.MergedBy)
		authors.addPull(p)
	}
	// Git's author and committer of a merged commit may be whoever merged, which is for AddGitAuthors to tell.
	if c.Origin != policy.Merged {
		c.URL = e.details.GetHTMLURL()
		authors = append(authors, e.pusher(), contributor(e.details.Author, e.Author.Name, e.Author.Email))
		if !signedByGitHub(e.details) {
			authors = append(authors, contributor(e.details.Committer, e.Committer.Name, e.Committer.Email))
		}
	}
	authors.addCoAuthors(e.Message)
	c.Authors = authors.identities()
	c.Mergers = mergers.identities()
	return c
}
