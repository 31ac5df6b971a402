package github

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/google/go-github/v66/github"

	"github.com/plangate/plangate/policy"
)

// move is one change of a branch's head. Unlike anything in a commit, its actor is authenticated.
type move struct {
	Before string       `json:"before"`
	After  string       `json:"after"`
	Kind   moveKind     `json:"activity_type"`
	Actor  *github.User `json:"actor"`
}

type moveKind string

const (
	pullMerge      moveKind = "pr_merge"
	queueMerge     moveKind = "merge_queue_merge"
	plainPush      moveKind = "push"
	forcePush      moveKind = "force_push"
	branchCreation moveKind = "branch_creation"
	branchDeletion moveKind = "branch_deletion"
)

func (m *move) isMerge() bool { return m != nil && (m.Kind == pullMerge || m.Kind == queueMerge) }

func (m *move) isPush() bool {
	return m != nil && (m.Kind == plainPush || m.Kind == forcePush || m.Kind == branchCreation)
}

// activity is a branch's log of moves, newest first, fetched only as far as it is read.
type activity struct {
	repo      repository
	branch    string
	pagesLeft int
	cursor    string
	moves     []move
	denied    bool
}

// at returns the nth newest move, or nil past the end.
func (a *activity) at(ctx context.Context, n int) (*move, error) {
	for n >= len(a.moves) {
		if a.pagesLeft == 0 {
			return nil, nil
		}
		if err := a.fetch(ctx); err != nil {
			return nil, needs("read the activity of "+a.branch, readContents, err)
		}
	}
	return &a.moves[n], nil
}

func (a *activity) fetch(ctx context.Context) error {
	query := url.Values{"ref": {"refs/heads/" + a.branch}, "per_page": {strconv.Itoa(pageSize)}}
	if a.cursor != "" {
		query.Set("after", a.cursor)
	}
	var page []move
	response, err := a.repo.get(ctx, "activity?"+query.Encode(), "", &page)
	// Older Enterprise Servers have no such log, and some tokens may not read it.
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusForbidden {
		a.pagesLeft = 0
		a.denied = true
		return nil
	}
	if err != nil {
		return err
	}
	a.moves = append(a.moves, page...)
	a.cursor = response.After
	a.pagesLeft--
	if a.cursor == "" {
		a.pagesLeft = 0
	}
	return nil
}

// arrival finds the move that put the line's commit i on the branch, or nil if the log is silent.
func (t *tracer) arrival(ctx context.Context, i int) (*move, error) {
	var suspect *move
	for n := 0; ; n++ {
		m, err := t.activity.at(ctx, n)
		if m == nil {
			return suspect, err
		}
		after, endsOnLine := t.position[m.After]
		before, startsOnLine := t.position[m.Before]
		switch {
		case !endsOnLine, startsOnLine && before >= i && after >= i:
			// It led to history that is gone, or the commit was there already.
		case after < i:
			return suspect, nil
		case startsOnLine, m.isMerge(), m.Kind != forcePush && t.straight(i+1, after):
			return m, nil
		default:
			// It started from a commit that was then lost, or became a second parent, and that may have
			// had ours below it. So it is to blame only if no older move is.
			suspect = m
		}
	}
}

// ForcePusher names those who rewrote the branch since the commit lost was on it: nobody, if GitHub does not say.
// If lost was never the branch's head, the log cannot date it, and everyone who recently rewrote it is named.
func (c *Client) ForcePusher(ctx context.Context, repo, branch, lost string) ([]policy.Identity, error) {
	r, err := c.connect(ctx, repo)
	if err != nil {
		return nil, err
	}
	log := activity{repo: r, branch: branch, pagesLeft: 10}
	var pushers roster
	for n := 0; ; n++ {
		m, err := log.at(ctx, n)
		if err != nil {
			return nil, c.failed(repo, err)
		}
		if m == nil || m.After == lost {
			break
		}
		// Deleting a branch and pushing it anew is a force push in two steps.
		recreated := m.Kind == branchCreation && n+1 < len(log.moves)
		if (m.Kind == forcePush || m.Kind == branchDeletion || recreated) && exists(m.Actor) {
			pushers.addAccount(m.Actor)
		}
		if m.Before == lost {
			break
		}
	}
	return pushers.identities(), nil
}
