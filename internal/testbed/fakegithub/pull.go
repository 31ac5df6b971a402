package fakegithub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// Pull is a pull request that was opened with Open.
type Pull struct {
	Number int

	repo    *Repo
	pull    *pull
	request PullRequest
}

// Open opens a pull request from the present head of its base. Its Merger and Style apply when it is merged.
func (repo *Repo) Open(request PullRequest) (*Pull, error) {
	var p *pull
	err := repo.server.change(func() (_ []delivery, err error) {
		p, err = repo.draftPull(request)
		if err != nil {
			return nil, err
		}
		refs := map[string]*commit{p.ref(): p.head(), "refs/heads/" + p.base: repo.tip(p.base)}
		if err := repo.store(refs); err != nil {
			return nil, err
		}
		repo.admit(p)
		return []delivery{repo.pullEvent("opened", p, p.author)}, nil
	})
	if err != nil {
		return nil, err
	}
	return &Pull{Number: p.number, repo: repo, pull: p, request: request}, nil
}

// PullHead is the last commit of a pull request, open or not. It is empty if there is no such number.
func (repo *Repo) PullHead(number int) string {
	repo.server.mu.Lock()
	defer repo.server.mu.Unlock()
	if number < 1 || number > len(repo.pulls) {
		return ""
	}
	return repo.pulls[number-1].head().sha
}

// Head is the pull request's last commit.
func (p *Pull) Head() string { return p.repo.PullHead(p.Number) }

// Push adds a commit, and returns it.
func (p *Pull) Push(pusher string, c Change) (sha string, err error) {
	err = p.repo.server.change(func() ([]delivery, error) {
		if err := p.pull.checkOpen(); err != nil {
			return nil, err
		}
		actor, err := p.repo.server.actor(pusher)
		if err != nil {
			return nil, err
		}
		added, err := p.repo.draft(actor, p.pull.head(), []Change{c})
		if err != nil {
			return nil, err
		}
		if err := p.repo.store(map[string]*commit{p.pull.ref(): added[0]}); err != nil {
			return nil, err
		}
		sha = added[0].sha
		added[0].pulls = []*pull{p.pull}
		p.repo.moves = append(p.repo.moves, move{branch: p.pull.branch, before: p.pull.head(), after: added[0], kind: pushed, actor: actor})
		p.pull.commits = append(p.pull.commits, added...)
		return []delivery{p.repo.pullEvent("synchronize", p.pull, actor)}, nil
	})
	return sha, err
}

// Merge merges the pull request into its base as that now is, and returns the new head. A conflict is an error.
func (p *Pull) Merge() (sha string, err error) {
	return p.repo.update(func() (move, error) {
		if err := p.pull.checkOpen(); err != nil {
			return move{}, err
		}
		return p.repo.land(p.pull, p.request)
	})
}

// Close rejects the pull request.
func (p *Pull) Close() {
	p.repo.server.arrange(func() ([]delivery, error) {
		if err := p.pull.checkOpen(); err != nil {
			return nil, err
		}
		p.pull.closed = true
		return []delivery{p.repo.pullEvent("closed", p.pull, p.pull.author)}, nil
	})
}

// DeleteFork removes the repository that the pull request came from. The API then gives null for it.
func (p *Pull) DeleteFork() {
	p.repo.server.arrange(func() ([]delivery, error) {
		p.pull.forkGone = true
		return nil, nil
	})
}

func (p *pull) ref() string { return fmt.Sprintf("refs/pull/%d/head", p.number) }

func (p *pull) checkOpen() error {
	if p.closed {
		return fmt.Errorf("pull request #%d is not open", p.number)
	}
	return nil
}

func (p *pull) state() string {
	if p.closed {
		return "closed"
	}
	return "open"
}

func (repo *Repo) listPulls(w http.ResponseWriter, r *http.Request) {
	state := cmp.Or(r.FormValue("state"), "open")
	base := r.FormValue("base")
	head := r.FormValue("head")
	pulls := slices.DeleteFunc(slices.Clone(repo.pulls), func(p *pull) bool {
		return state != "all" && state != p.state() || base != "" && base != p.base || head != "" && head != repo.owner()+":"+p.branch
	})
	if r.FormValue("direction") != "asc" {
		slices.Reverse(pulls)
	}
	replyPage(repo.server, w, r, pulls, repo.shortPullJSON)
}
