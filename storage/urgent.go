package storage

import (
	"context"
	"slices"
	"sync"
	"time"
)

// urgent holds the jobs that a person is waiting to have acknowledged. They do not queue for a transaction each:
// whoever has the next turn to write first stores them all in one.
type urgent struct {
	sync.Mutex
	waiting []*urgentJob // oldest first
}

type urgentJob struct {
	job    Job
	stored chan error
}

func (s *Store) enqueueUrgent(ctx context.Context, job Job) error {
	own := &urgentJob{job: job, stored: make(chan error, 1)}
	s.urgent.Lock()
	s.urgent.waiting = append(s.urgent.waiting, own)
	s.urgent.Unlock()
	select {
	case err := <-own.stored:
		return err
	case s.writing <- struct{}{}:
		s.storeUrgent(ctx)
		<-s.writing
	case <-ctx.Done():
		if s.urgent.withdraw(own) {
			return ctx.Err()
		}
	}
	return <-own.stored
}

// ClickWaits reports whether a person is waiting for the present transaction to end.
func (s *Store) ClickWaits() bool {
	s.urgent.Lock()
	defer s.urgent.Unlock()
	return len(s.urgent.waiting) > 0
}

// withdraw reports whether nobody had begun to store the job.
func (u *urgent) withdraw(job *urgentJob) bool {
	u.Lock()
	defer u.Unlock()
	i := slices.Index(u.waiting, job)
	if i >= 0 {
		u.waiting = slices.Delete(u.waiting, i, i+1)
	}
	return i >= 0
}

// urgentPatience is within the three seconds that Slack gives, past which a person is told that their click failed.
const urgentPatience = 2 * time.Second

// storeUrgent is for whoever has the turn to write. It outlives ctx, which is not that of the jobs.
func (s *Store) storeUrgent(ctx context.Context) {
	s.urgent.Lock()
	taken := s.urgent.waiting
	s.urgent.waiting = nil
	s.urgent.Unlock()
	if len(taken) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), urgentPatience)
	defer cancel()
	err := s.transact(ctx, func(tx *Tx) error {
		for _, u := range taken {
			if err := tx.Enqueue(ctx, u.job); err != nil {
				return err
			}
		}
		return nil
	})
	for _, u := range taken {
		u.stored <- err
	}
}
