package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/storage"
)

type poller struct {
	source   *source.Source
	branches source.Branches
	notices  *noticer
	checks   *requiredChecks
	pulls    *pullPreviewer
	pinned   atomic.Bool
}

// poll looks for all that can change on GitHub.
func (p *poller) poll(ctx context.Context, b *source.Branch) (err error) {
	if b.Moved(ctx) {
		err = p.notices.notice(ctx, b.Key)
		b.ExamineIfUnread(ctx)
	}
	if !p.pinned.Load() { // someone may have been added since the last run was traced
		p.pinned.Store(p.source.PinAccounts(ctx, p.notices.catalog.Config.Entries()[0].Rules.People, nil) == nil)
	}
	return errors.Join(err, p.checks.poll(ctx, b), p.pulls.poll(ctx, b))
}

// hinted returns the branches that a webhook may be about.
func (p *poller) hinted(repo, name string) []*source.Branch {
	return slices.DeleteFunc(p.branches.Distinct(), func(b *source.Branch) bool {
		return !strings.EqualFold(b.Repo, repo) || name != "" && b.Name != name
	})
}

func (p *poller) pollHinted(ctx context.Context, job storage.NoticeJob) error {
	var errs []error
	for _, b := range p.hinted(job.Repo, job.Branch) {
		if job.Moved {
			errs = append(errs, p.notices.notice(ctx, b.Key))
		}
		errs = append(errs, p.checks.poll(ctx, b), p.pulls.poll(ctx, b))
	}
	return errors.Join(errs...)
}

// ServeWebhook takes GitHub's deliveries. One is only a hint to look at the branch now: nothing in it is believed.
func (n *Node) ServeWebhook(w http.ResponseWriter, r *http.Request) {
	p := n.Pipeline()
	hint, ok, err := github.ReadHint(w, r, string(p.catalog.Secrets.WebhookSecret))
	switch limit, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		http.Error(w, fmt.Sprintf("the body is longer than %d MB, which is the most that GitHub sends", limit.Limit>>20), http.StatusRequestEntityTooLarge)
	case errors.Is(err, github.ErrSignature):
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case !ok || len(p.poller.hinted(hint.Repo, hint.Branch)) == 0:
		w.WriteHeader(http.StatusNoContent)
	default:
		job := storage.NoticeJob{Repo: hint.Repo, Branch: hint.Branch, Moved: hint.Kind == github.BranchMoved}
		if err := p.Store.Enqueue(r.Context(), job); err != nil {
			p.db.Log.Error("cannot store a webhook", "error", err)
			http.Error(w, "the delivery could not be stored; the next poll will catch up", http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusAccepted)
	}
}
