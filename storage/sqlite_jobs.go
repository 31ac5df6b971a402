package storage

import (
	"context"
	"database/sql"
	"fmt"
	"sync"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// sqliteJobs tells the workers of a new job at once, since one process has them all. River's own way is a table
// that it reads every 50 ms, which a merge would wait for three times on its way to a card.
type sqliteJobs struct {
	jobDriver
	mu        sync.Mutex
	announced map[string]int // how often, by queue
	news      chan struct{}  // closed at the next
}

func newSQLiteJobs(db *sql.DB) *sqliteJobs {
	return &sqliteJobs{jobDriver: riversqlite.New(db), announced: map[string]int{}, news: make(chan struct{})}
}

// SupportsListenNotify keeps River from writing to that table.
func (*sqliteJobs) SupportsListenNotify() bool { return false }

func (d *sqliteJobs) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return sqliteListener{Listener: d.jobDriver.GetListener(params), jobs: d, heard: map[string]int{}}
}

func (d *sqliteJobs) announce(queue string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.announced[queue]++
	close(d.news)
	d.news = make(chan struct{})
}

// unheard returns a queue with news, and counts them as heard. If there is none, it returns what to wait on.
func (d *sqliteJobs) unheard(heard map[string]int) (queue string, news <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for queue, times := range d.announced {
		if heard[queue] != times {
			heard[queue] = times
			return queue, nil
		}
	}
	return "", d.news
}

type sqliteListener struct {
	riverdriver.Listener
	jobs  *sqliteJobs
	heard map[string]int
}

func (l sqliteListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	for {
		queue, news := l.jobs.unheard(l.heard)
		if queue != "" {
			return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue": %q}`, queue)}, nil
		}
		select {
		case <-news:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
