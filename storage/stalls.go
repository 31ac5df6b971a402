package storage

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/plangate/plangate/policy"
)

const (
	stallFacts = "stall/"
	probeFact  = "probed_at"
	// stallTerm ends a stall that nothing tries to get past any more. Tries come every half minute.
	stallTerm = time.Hour
	// probeEvery keeps whoever can reach /readyz from keeping the disk busy.
	probeEvery = 2 * time.Second
)

type storedStall struct {
	policy.Stall
	Seen time.Time `json:"seen"`
}

func (s storedStall) over() bool { return time.Since(s.Seen) > stallTerm }

// NoteStall says that a subject is stuck, or is so still.
func (s *Store) NoteStall(ctx context.Context, subject string, stall policy.Stall) error {
	return s.Update(ctx, func(tx *Tx) error {
		known, err := body[storedStall](ctx, tx.reader, `SELECT value FROM facts WHERE name = $1`, stallFacts+subject)
		if err != nil {
			return err
		}
		if known != nil && !known.over() {
			stall.Since = known.Since
		}
		text, _ := json.Marshal(storedStall{stall, time.Now()}) // plain data
		return tx.SetFact(ctx, stallFacts+subject, string(text))
	})
}

// EndStall says that a subject is not stuck. It writes only if it was.
func (s *Store) EndStall(ctx context.Context, subject string) error {
	if known, err := s.Fact(ctx, stallFacts+subject); err != nil || known == "" {
		return err
	}
	_, err := s.exec(ctx, `DELETE FROM facts WHERE name = $1`, stallFacts+subject)
	return err
}

// NoteRefusedReload marks a node until it leaves, or rejoins with a configuration that was put in force.
func (s *Store) NoteRefusedReload(ctx context.Context, id string, at time.Time) error {
	return s.Update(ctx, func(tx *Tx) error {
		joined, ok := s.joined.Load(id)
		if !ok {
			return fmt.Errorf("node %s has not joined", id)
		}
		n := joined.(Node)
		if n.ReloadRefused.IsZero() {
			n.ReloadRefused = at
		}
		return tx.Rejoin(ctx, n)
	})
}

// Stalls returns those that were noted, and those of the nodes.
func (s *Store) Stalls(ctx context.Context) (stalls []policy.Stall, err error) {
	noted, err := bodies[storedStall](ctx, s.reader, `SELECT value FROM facts WHERE name LIKE $1 ORDER BY name`, stallFacts+"%")
	if err != nil {
		return nil, err
	}
	for _, stall := range noted {
		if !stall.over() {
			stalls = append(stalls, stall.Stall)
		}
	}
	inForce, err := s.InForce(ctx)
	if err != nil {
		return nil, err
	}
	var text []byte
	var expires, now int64
	err = s.each(ctx, []any{&text, &expires, &now}, func() {
		var n Node
		_ = json.Unmarshal(text, &n) // it only names the host
		if expires < now {
			stalls = append(stalls, policy.Stall{
				Kind: policy.NodeSilent, Since: time.UnixMilli(expires).Add(-leaseTerm),
				Text: "The plangate on " + n.Host + " has gone silent: it was killed, or cannot write to the database.",
			})
		} else if !n.ReloadRefused.IsZero() {
			stalls = append(stalls, policy.Stall{
				Kind: policy.ReloadRefused, Since: n.ReloadRefused,
				Text: "The last reload on " + n.Host + " was refused, so the old configuration stays in force. The log says why.",
			})
		} else if lack := inForce.Lacks(n); lack != "" && inForce.Rules != "" {
			stalls = append(stalls, policy.Stall{
				Kind: policy.StandingBy, Since: inForce.Since,
				Text: "The plangate on " + n.Host + " stands by, as " + lack + ". Give it the same file and secrets as the others, and reload it.",
			})
		}
	}, `SELECT body, expires_at, (SELECT ms FROM clock) FROM nodes ORDER BY id`)
	return stalls, err
}

// probe is what the last try at writing found.
type probe struct {
	sync.Mutex
	at    time.Time
	stall *policy.Stall
}

// Unwritable tries a write, unless one was tried just now, and returns nil if it went through.
func (s *Store) Unwritable(ctx context.Context) *policy.Stall {
	p := &s.probe
	p.Lock()
	defer p.Unlock()
	if time.Since(p.at) < probeEvery {
		return p.stall
	}
	err := s.engine.probe(ctx, s.reader)
	if err == nil {
		p.at = time.Now()
		p.stall = nil
		return nil
	}
	stall := &policy.Stall{Kind: policy.DatabaseUnwritable, Text: "The database cannot be written: " + err.Error(), Since: time.Now()}
	if p.stall != nil {
		stall.Since = p.stall.Since
	}
	if ctx.Err() == nil { // one caller's impatience says nothing to the next
		p.at = time.Now()
		p.stall = stall
	}
	return stall
}
