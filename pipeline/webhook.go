package pipeline

import (
	"errors"
	"net/http"

	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/storage"
)

// ServeWebhook takes GitHub's deliveries. One is only a hint to look at the branch now: nothing in it is believed.
func (p *Pipeline) ServeWebhook(w http.ResponseWriter, r *http.Request) {
	push, ok, err := github.ReadPush(w, r, string(p.secrets.WebhookSecret))
	switch {
	case errors.Is(err, github.ErrSignature):
		http.Error(w, err.Error(), http.StatusUnauthorized)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case !ok || len(p.hinted(push.Repo, push.Branch)) == 0:
		w.WriteHeader(http.StatusNoContent)
	default:
		if err := p.Store.Enqueue(r.Context(), storage.NoticeJob{Repo: push.Repo, Branch: push.Branch}); err != nil {
			p.log.Error("cannot store a webhook", "error", err)
			http.Error(w, "the delivery could not be stored; the next poll will catch up", http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusAccepted)
	}
}
