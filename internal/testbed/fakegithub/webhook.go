package fakegithub

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-github/v66/github"
)

type delivery struct {
	id, event string
	body      []byte
}

func newDelivery[Payload any](event string, payload Payload) delivery {
	return delivery{id: rand.Text(), event: event, body: encode(payload)}
}

// SendWebhooksTo delivers signed push, pull_request, check_run and status events to url, before the call that
// causes them returns. A failed delivery is not retried. An empty url turns them off.
func (s *Server) SendWebhooksTo(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.webhookURL = url
}

// Redeliver sends the last push event again, under the same delivery id.
func (s *Server) Redeliver() {
	s.mu.Lock()
	last := s.lastPush
	s.mu.Unlock()
	if last != nil {
		s.deliver(*last)
	}
}

// announce makes the events for a move. GitHub promises no order, so every other merge has its push last.
func (repo *Repo) announce(m move) []delivery {
	push := newDelivery("push", github.PushEvent{
		Ref:        new(m.ref()),
		Before:     new(m.before.id()),
		After:      new(m.after.id()),
		Created:    new(m.kind == created),
		Deleted:    new(false),
		Forced:     new(m.kind == forcePushed),
		HeadCommit: &github.HeadCommit{ID: &m.after.sha, Message: &m.after.message},
		Repo:       &github.PushEventRepository{ID: &repo.id, FullName: &repo.name},
		Sender:     m.actor.json(),
	})
	repo.server.lastPush = &push
	if m.pull == nil {
		return []delivery{push}
	}
	closed := repo.pullEvent("closed", m.pull, m.actor)
	if m.pull.number%2 == 0 {
		return []delivery{closed, push}
	}
	return []delivery{push, closed}
}

func (repo *Repo) pullEvent(action string, p *pull, sender *User) delivery {
	return newDelivery("pull_request", github.PullRequestEvent{
		Action: &action, Number: &p.number, PullRequest: repo.pullJSON(p), Repo: repo.json(), Sender: sender.json(),
	})
}

func (s *Server) deliver(deliveries ...delivery) {
	s.mu.Lock()
	url := s.webhookURL
	s.mu.Unlock()
	if url == "" {
		return
	}
	for _, d := range deliveries {
		if err := d.post(url); err != nil {
			s.mu.Lock()
			s.violations = append(s.violations, fmt.Sprintf("%s webhook: %v", d.event, err))
			s.mu.Unlock()
		}
	}
}

// post fails only for an unusable url: a receiver that is down or refuses just misses the event.
func (d delivery) post(url string) error {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(d.body))
	if err != nil {
		return err
	}
	mac := hmac.New(sha256.New, []byte(WebhookSecret))
	mac.Write(d.body)
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", d.event)
	request.Header.Set("X-GitHub-Delivery", d.id)
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	client := http.Client{Timeout: 10 * time.Second}
	if response, err := client.Do(request); err == nil {
		response.Body.Close()
	}
	return nil
}
