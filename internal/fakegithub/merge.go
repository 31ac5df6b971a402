package fakegithub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Style is how a pull request reaches its base.
type Style int

// The first four are made by GitHub. The others are pushed by hand, and GitHub then marks the pull request merged.
const (
	MergeCommit Style = iota
	Squash
	Rebase
	Queue         // a merge commit, made by the merge queue
	Indirect      // a fast-forward to the pull request's head
	IndirectMerge // a merge commit made on the merger's own machine
)

// PullRequest is a pull request to open and merge.
type PullRequest struct {
	Title   string
	Author  string // a login
	Merger  string // a login; default: the author
	Base    string // default: main; any other branch starts from main when first used
	Style   Style
	Commits []Change // a commit with no message gets the title
}

type pull struct {
	number       int
	title        string
	branch, base string
	author       *User
	merger       *User // nil while open
	commits      []*commit
	result       *commit // merge_commit_sha, which is a trial merge while open
}

func (p *pull) head() *commit { return p.commits[len(p.commits)-1] }

// Merge opens and merges a pull request, and returns the new head of its base. Numbers start at 1.
// A merge into a branch other than main also leaves a pull request open from there into main,
// which GitHub lists for the same commits.
func (repo *Repo) Merge(request PullRequest) (sha string, err error) {
	return repo.update(func() (move, error) { return repo.merge(request) })
}

func (repo *Repo) merge(request PullRequest) (move, error) {
	request.Base = cmp.Or(request.Base, defaultBranch)
	base := cmp.Or(repo.branches[request.Base], repo.branches[defaultBranch])
	p, err := repo.draftPull(request, base)
	if err != nil {
		return move{}, err
	}
	m := move{branch: p.base, before: base, kind: merged, actor: p.merger, pull: p}
	var landed []*commit
	switch request.Style {
	case MergeCommit:
		landed = []*commit{repo.mergeCommit(p, base, p.merger, webFlow)}
	case Squash:
		landed = []*commit{repo.squash(p, base)}
	case Rebase:
		landed = repo.rebase(p, base)
	case Queue:
		landed, m.kind, m.actor = []*commit{repo.mergeCommit(p, base, p.merger, webFlow)}, queued, mergeQueue
	case Indirect:
		landed, m.kind = p.commits, pushed
	case IndirectMerge:
		landed, m.kind = []*commit{repo.mergeCommit(p, base, p.merger, p.merger)}, pushed
	default:
		return move{}, fmt.Errorf("unknown merge style %d", request.Style)
	}
	p.result = landed[len(landed)-1]
	m.after = p.result

	refs := map[string]*commit{m.ref(): m.after}
	opened := []*pull{p}
	if p.base != defaultBranch {
		onward := &pull{number: p.number + 1, title: "Promote " + p.base, branch: p.base, base: defaultBranch, author: p.merger, commits: landed}
		onward.result = repo.mergeCommit(onward, repo.branches[defaultBranch], p.merger, webFlow)
		refs[fmt.Sprintf("refs/pull/%d/merge", onward.number)] = onward.result
		opened = append(opened, onward)
	}
	refs[fmt.Sprintf("refs/pull/%d/head", p.number)] = p.head()
	if err := repo.store(refs); err != nil {
		return move{}, err
	}
	for _, c := range p.commits {
		c.pulls = []*pull{p}
	}
	for _, c := range landed {
		c.pulls = opened
	}
	repo.pulls = append(repo.pulls, opened...)
	if repo.branches[p.base] == nil {
		repo.record(move{branch: p.base, after: base, kind: created, actor: p.author})
	}
	repo.record(m)
	return m, nil
}

func (repo *Repo) draftPull(request PullRequest, base *commit) (*pull, error) {
	if len(request.Commits) == 0 {
		return nil, errors.New("a pull request needs a commit")
	}
	author, err := repo.server.actor(request.Author)
	if err != nil {
		return nil, err
	}
	merger, err := repo.server.actor(cmp.Or(request.Merger, request.Author))
	if err != nil {
		return nil, err
	}
	changes := slices.Clone(request.Commits)
	for i := range changes {
		changes[i].Message = cmp.Or(changes[i].Message, request.Title)
	}
	number := len(repo.pulls) + 1
	p := &pull{number: number, title: request.Title, branch: fmt.Sprintf("change-%d", number), base: request.Base, author: author, merger: merger}
	p.commits, err = repo.draft(author, base, changes)
	return p, err
}

// combine makes one commit on base out of all the pull request's changes. GitHub signs what it commits itself.
func (repo *Repo) combine(p *pull, base *commit, author, committer *User) *commit {
	c := &commit{
		parents:   []*commit{base},
		author:    author.signature(),
		committer: committer.signature(),
		verified:  committer == webFlow,
		time:      repo.tick(),
	}
	for _, own := range p.commits {
		c.changes = append(c.changes, own.changes...)
	}
	return c
}

func (repo *Repo) mergeCommit(p *pull, base *commit, author, committer *User) *commit {
	c := repo.combine(p, base, author, committer)
	c.parents = append(c.parents, p.head())
	c.message = fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", p.number, repo.owner(), p.branch, p.title)
	return c
}

// squash keeps only the title, as when whoever merges edits the co-authors away.
func (repo *Repo) squash(p *pull, base *commit) *commit {
	c := repo.combine(p, base, p.author, webFlow)
	c.message = fmt.Sprintf("%s (#%d)", p.title, p.number)
	return c
}

// rebase makes unsigned copies, with the merger as their committer.
func (repo *Repo) rebase(p *pull, base *commit) []*commit {
	var copies []*commit
	for _, own := range p.commits {
		c := *own
		c.parents, c.committer, c.time = []*commit{base}, p.merger.signature(), repo.tick()
		copies, base = append(copies, &c), &c
	}
	return copies
}
