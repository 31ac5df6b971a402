package fakegithub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"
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

// PullRequest is a pull request to open or merge.
type PullRequest struct {
	Title   string
	Author  string // a login
	Merger  string // a login; default: the author
	Base    string // default: main; any other branch starts from main when first used
	Style   Style
	Commits []Change // a commit with no message gets the title
	Fork    bool     // it comes from the author's own copy of the repository
	Draft   bool
}

type pull struct {
	number         int
	title          string
	branch, base   string
	author         *User
	merger         *User // nil unless merged
	commits        []*commit
	result         *commit // merge_commit_sha, which is a test merge or nil while open
	closed, draft  bool
	fork, forkGone bool
	comments       []Comment
	reviews        []*github.PullRequestReview
	stack          *stackJSON
}

func (p *pull) head() *commit { return p.commits[len(p.commits)-1] }

// Merge opens and merges a pull request, and returns the new head of its base. Numbers start at 1.
// A merge into a branch other than main also leaves a pull request open from there into main,
// which GitHub lists for the same commits.
func (repo *Repo) Merge(request PullRequest) (sha string, err error) {
	return repo.update(func() (move, error) {
		p, err := repo.draftPull(request)
		if err != nil {
			return move{}, err
		}
		return repo.land(p, request)
	})
}

// tip is the head of a branch, or of main for a branch that is yet to be made.
func (repo *Repo) tip(branch string) *commit {
	return cmp.Or(repo.branches[branch], repo.branches[defaultBranch])
}

// admit makes a stored pull request and its base known, unless they are already.
func (repo *Repo) admit(p *pull) {
	if p.number > len(repo.pulls) {
		repo.pulls = append(repo.pulls, p)
	}
	for _, c := range p.commits {
		c.pulls = []*pull{p}
	}
	if repo.branches[p.base] == nil {
		repo.record(move{branch: p.base, after: repo.tip(p.base), kind: created, actor: p.author})
	}
}

func (repo *Repo) land(p *pull, request PullRequest) (move, error) {
	merger, err := repo.server.actor(cmp.Or(request.Merger, request.Author))
	if err != nil {
		return move{}, err
	}
	m, landed, err := repo.draftMerge(p, request.Style, merger)
	if err != nil {
		return move{}, err
	}
	refs := map[string]*commit{m.ref(): m.after, p.ref(): p.head()}
	opened := []*pull{p}
	if p.base != defaultBranch {
		number := max(p.number, len(repo.pulls)) + 1
		onward := &pull{number: number, title: "Promote " + p.base, branch: p.base, base: defaultBranch, author: merger, commits: landed}
		onward.result = repo.mergeCommit(onward, repo.branches[defaultBranch], merger, webFlow)
		refs[onward.ref()], refs[fmt.Sprintf("refs/pull/%d/merge", number)] = onward.head(), onward.result
		opened = append(opened, onward)
	}
	if err := repo.store(refs); err != nil {
		return move{}, err
	}
	p.closed = true
	p.merger = merger
	p.result = m.after
	repo.admit(p)
	repo.pulls = append(repo.pulls, opened[1:]...)
	for _, c := range landed {
		c.pulls = opened
	}
	repo.record(m)
	return m, nil
}

// draftMerge makes the move, and the commits that it adds to the first-parent line.
func (repo *Repo) draftMerge(p *pull, style Style, merger *User) (m move, landed []*commit, err error) {
	base := repo.tip(p.base)
	m = move{branch: p.base, before: base, kind: merged, actor: merger, pull: p}
	switch style {
	case MergeCommit, Squash, Rebase:
		landed = repo.landOn(p, base, style, merger)
	case Queue:
		landed = []*commit{repo.mergeCommit(p, base, merger, webFlow)}
		m.kind = queued
		m.actor = mergeQueue
	case Indirect:
		landed = p.commits
		m.kind = pushed
	case IndirectMerge:
		landed = []*commit{repo.mergeCommit(p, base, merger, merger)}
		m.kind = pushed
	default:
		return move{}, nil, fmt.Errorf("unknown merge style %d", style)
	}
	m.after = landed[len(landed)-1]
	if p.commits[0].parents[0] == base {
		return m, landed, nil
	}
	if style == Indirect {
		return move{}, nil, fmt.Errorf("pull request #%d is behind %s, so it cannot be fast-forwarded", p.number, p.base)
	}
	// The base has moved, and replaying whole files would undo its changes to them.
	tree, err := repo.server.runGit(nil, "--git-dir", repo.dir, "merge-tree", "--write-tree", base.sha, p.head().sha)
	if err != nil {
		return move{}, nil, fmt.Errorf("pull request #%d does not merge cleanly: %w", p.number, err)
	}
	m.after.tree = strings.TrimSpace(tree)
	return m, landed, nil
}

func (repo *Repo) draftPull(request PullRequest) (*pull, error) {
	if len(request.Commits) == 0 {
		return nil, errors.New("a pull request needs a commit")
	}
	author, err := repo.server.actor(request.Author)
	if err != nil {
		return nil, err
	}
	changes := slices.Clone(request.Commits)
	for i := range changes {
		changes[i].Message = cmp.Or(changes[i].Message, request.Title)
	}
	number := len(repo.pulls) + 1
	p := &pull{
		number: number, title: request.Title, author: author, fork: request.Fork, draft: request.Draft,
		branch: fmt.Sprintf("change-%d", number), base: cmp.Or(request.Base, defaultBranch),
	}
	p.commits, err = repo.draft(author, repo.tip(p.base), changes)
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
func (repo *Repo) rebase(p *pull, base *commit, merger *User) []*commit {
	var copies []*commit
	for _, own := range p.commits {
		base = &commit{
			message: own.message, author: own.author, changes: own.changes,
			parents: []*commit{base}, committer: merger.signature(), time: repo.tick(),
		}
		copies = append(copies, base)
	}
	return copies
}
