package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/storage"
)

// poll looks for all that can change on GitHub. While a branch's head has not, that is one conditional request.
func (p *Pipeline) poll(ctx context.Context, b *branch) (err error) {
	if !p.unmoved(ctx, b) {
		err = p.notice(ctx, b)
		b.examineIfUnread(ctx)
	}
	if !p.pinned.Load() { // someone may have been added since the last run was traced
		p.pinned.Store(p.pin(ctx, b.environments[0], nil) == nil)
	}
	return errors.Join(err, p.pollChecks(ctx, b), p.pollPulls(ctx, b))
}

// examineIfUnread looks for damage after a look that failed, but seldom: it reads the whole mirror.
func (b *branch) examineIfUnread(ctx context.Context) {
	if b.looked.Load() == nil && time.Since(b.examinedAt) > choresInterval {
		b.examinedAt = time.Now()
		b.merged.damagedSince(ctx, b.examinedAt, true)
	}
}

func (p *Pipeline) unmoved(ctx context.Context, b *branch) bool {
	last := b.looked.Load()
	if last == nil {
		return false
	}
	head, err := p.github.Head(ctx, b.repo, b.name, *last)
	return err == nil && head == *last
}

// hinted returns the branches that a webhook may be about.
func (p *Pipeline) hinted(repo, name string) []*branch {
	var found []*branch
	for _, b := range p.distinctBranches() {
		if strings.EqualFold(b.repo, repo) && (name == "" || b.name == name) {
			found = append(found, b)
		}
	}
	return found
}

func (p *Pipeline) pollHinted(ctx context.Context, job storage.NoticeJob) error {
	var errs []error
	for _, b := range p.hinted(job.Repo, job.Branch) {
		if job.Moved {
			errs = append(errs, p.notice(ctx, b))
		}
		errs = append(errs, p.pollChecks(ctx, b), p.pollPulls(ctx, b))
	}
	return p.masked(errors.Join(errs...))
}

// ServeWebhook takes GitHub's deliveries. One is only a hint to look at the branch now: nothing in it is believed.
func (n *Node) ServeWebhook(w http.ResponseWriter, r *http.Request) {
	p := n.Pipeline()
	hint, ok, err := github.ReadHint(w, r, string(p.secrets.WebhookSecret))
	switch limit, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		http.Error(w, fmt.Sprintf("the body is longer than %d MB, which is the most that GitHub sends", limit.Limit>>20), http.StatusRequestEntityTooLarge)
	case errors.Is(err, github.ErrSignature):
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case !ok || len(p.hinted(hint.Repo, hint.Branch)) == 0:
		w.WriteHeader(http.StatusNoContent)
	default:
		if err := p.Store.Enqueue(r.Context(), storage.NoticeJob{Repo: hint.Repo, Branch: hint.Branch, Moved: hint.Kind == github.BranchMoved}); err != nil {
			p.log.Error("cannot store a webhook", "error", err)
			http.Error(w, "the delivery could not be stored; the next poll will catch up", http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusAccepted)
	}
}
