package storage

import (
	"cmp"
	"context"
	"time"

	"github.com/plangate/plangate/policy"
)

// Job is work to do once its transaction commits. A job may run twice or late, so each names only its subject,
// and its handler acts on the state that it then finds.
type Job interface {
	route() route
}

type route struct {
	kind     string
	queue    string
	priority int // 1 is first
	attempts int
	timeout  time.Duration
}

// Separate queues keep an hour-long apply from holding up a card, and a slow Slack from holding up a click.
const (
	defaultQueue = "default"
	noticeQueue  = "plangate-notice"
	clickQueue   = "plangate-click"
	commentQueue = "plangate-comment"
	slackQueue   = "plangate-slack"

	shortJob = 2 * time.Minute
	noLimit  = -1
	week     = 7 * 24 * time.Hour // far beyond any retry
	// Attempts come every half minute. After an hour, a click is no longer what the person would say.
	anHour     = 120
	persistent = 5000 // about two days
)

// NoticeJob looks at a branch. It is not retried, since the next poll does the same.
type NoticeJob struct {
	Repo   string `json:"repo"`
	Branch string `json:"branch,omitempty"` // empty for all
	Moved  bool   `json:"moved,omitempty"`  // a push, and not only a check or a pull request
}

func (NoticeJob) route() route { return route{"notice", noticeQueue, 1, 1, noLimit} }

// WorkJob does whatever an environment needs next from its tools. Retrying it never repeats an apply,
// which starts only from a run that is still approved.
type WorkJob struct {
	Env     string  `json:"env"`
	Urgency Urgency `json:"urgency"`
	Queue   string  `json:"queue,omitempty"` // empty for "default"
}

// Urgency orders the jobs that wait for a worker.
type Urgency int

// An approved apply goes first, and drift checks last.
const (
	Applying Urgency = iota + 1
	Planning
	Checking
)

func (j WorkJob) route() route {
	return route{"work", cmp.Or(j.Queue, defaultQueue), int(j.Urgency), persistent, noLimit}
}

// PullPreviewJob previews an open pull request. It is not retried, since the next poll queues it again.
type PullPreviewJob struct {
	Env    string `json:"env"`
	Pull   int    `json:"pull"`
	Head   string `json:"head"`
	Inputs string `json:"inputs"`
	Queue  string `json:"queue,omitempty"` // empty for "default"
}

func (j PullPreviewJob) route() route {
	return route{"trial", cmp.Or(j.Queue, defaultQueue), int(Checking), 1, noLimit}
}

// PullRootsJob looks for the roots that an open pull request adds under a template. It is not retried either.
type PullRootsJob struct {
	Template string `json:"template"`
	Pull     int    `json:"pull"`
	Head     string `json:"head"`
	Inputs   string `json:"inputs"`
}

func (PullRootsJob) route() route { return route{"pull_roots", noticeQueue, 2, 1, noLimit} }

// CommentJob brings a pull request's comment up to date.
type CommentJob struct {
	Repo string `json:"repo"`
	Pull int    `json:"pull"`
}

func (CommentJob) route() route { return route{"comment", commentQueue, 1, 100, shortJob} }

// ClickJob is a click that Slack was told we have.
type ClickJob struct {
	ID        string           `json:"id"` // for FirstTime
	Click     policy.Click     `json:"click"`
	Requester policy.Requester `json:"asker"`
}

func (ClickJob) route() route { return route{"click", clickQueue, 1, anHour, shortJob} }

// CommandJob is a command that Slack was told we have.
type CommandJob struct {
	ID        string           `json:"id"` // for FirstTime
	Command   policy.Command   `json:"command"`
	Requester policy.Requester `json:"asker"`
}

func (CommandJob) route() route { return route{"command", clickQueue, 1, anHour, shortJob} }

// ReportJob brings a drift report's message up to date.
type ReportJob struct {
	Report int64 `json:"report"`
}

func (ReportJob) route() route { return route{"report", slackQueue, 3, persistent, shortJob} }

// ShowJob brings a run's card and thread up to date.
type ShowJob struct {
	Run    int64 `json:"run"`
	Verify bool  `json:"verify,omitempty"` // that the card is still there
}

func (ShowJob) route() route { return route{"show", slackQueue, 2, persistent, shortJob} }

// AnnounceJob posts an event that belongs to no card.
type AnnounceJob struct {
	Event   int64  `json:"event"`
	Channel string `json:"channel"`
}

func (AnnounceJob) route() route { return route{"announce", slackQueue, 2, persistent, shortJob} }

// AnswerJob tells one person something that nobody else sees.
type AnswerJob struct {
	To   policy.Requester `json:"to"`
	Text string           `json:"text"`
}

func (AnswerJob) route() route { return route{"answer", slackQueue, 1, anHour, shortJob} }

// Enqueue adds a job that starts as soon as the transaction commits.
func (t *Tx) Enqueue(ctx context.Context, job Job) error { return t.jobs.add(ctx, job) }

// Enqueue adds a job outside any other transaction. A click or a command goes ahead of those that wait.
func (s *Store) Enqueue(ctx context.Context, job Job) error {
	if job.route().queue == clickQueue {
		return s.enqueueUrgent(ctx, job)
	}
	return s.Update(ctx, func(tx *Tx) error { return tx.Enqueue(ctx, job) })
}

// Unsent counts the Slack jobs that are running or due. Those that wait out a failure or a rate limit are not counted.
func (s *Store) Unsent(ctx context.Context) (int, error) {
	due, err := s.dueJobs(ctx, slackQueue)
	return len(due), err
}

// QueueAges returns how long the oldest due job of each queue has waited, by the database's clock.
// It has 0 for those of plangate's own queues, and of the named ones, in which nothing waits.
func (s *Store) QueueAges(ctx context.Context, named []string) (map[string]time.Duration, error) {
	ages := map[string]time.Duration{noticeQueue: 0, clickQueue: 0, commentQueue: 0, slackQueue: 0}
	for _, queue := range named {
		ages[queue] = 0
	}
	due, err := s.dueJobs(ctx)
	for _, job := range due {
		if job.waited > 0 {
			ages[job.queue] = max(ages[job.queue], job.waited)
		}
	}
	return ages, err
}

// FirstTime reports whether no committed transaction has handled this id. A job can run again after its own
// transaction, and a refused Approve that was replayed after the hold was lifted would count.
// A database that has just been restored cannot tell, so there it is never the first time.
func (t *Tx) FirstTime(ctx context.Context, id string) (bool, error) {
	if restoring, err := t.Restoring(ctx); err != nil || restoring {
		return false, err
	}
	return t.exec(ctx, `INSERT INTO handled (id, at) VALUES ($1, (SELECT ms FROM clock)) ON CONFLICT (id) DO NOTHING`, id)
}
