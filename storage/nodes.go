package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrDisagree means that a node cannot work beside the others.
var ErrDisagree = errors.New("the nodes disagree")

// Node is one running plangate.
type Node struct {
	ID      string            `json:"id"`
	Host    string            `json:"host"`
	DataDir string            `json:"data_dir"`
	Queues  []string          `json:"queues,omitempty"`  // those whose tools it runs
	Serves  bool              `json:"serves,omitempty"`  // it is no worker
	Format  string            `json:"format,omitempty"`  // as in InForce; Rejoin fills it in
	Rules   string            `json:"rules"`             // a hash of the configuration that all working nodes share
	Secrets map[string]string `json:"secrets,omitempty"` // by queue: a hash of what its tools are given

	ReloadRefused time.Time `json:"reload_refused,omitzero"` // since when its file is not what is in force
}

// Join adds a node, unless it is outdated, a live one has another data_dir or, on SQLite, another process has joined.
// Call it before running Workers: the jobs of a node that has not joined are taken for a dead node's.
func (s *Store) Join(ctx context.Context, n Node) error {
	return s.Update(ctx, func(tx *Tx) error {
		if err := s.engine.admit(ctx, tx); err != nil {
			return err
		}
		if err := tx.takeFormat(ctx); err != nil {
			return err
		}
		return tx.Rejoin(ctx, n)
	})
}

// Heartbeat shows that a node is alive, forgets those that are not, and gives their jobs to the rest.
// A node that was itself taken for dead joins again, and can be refused as by Join.
func (s *Store) Heartbeat(ctx context.Context, id string) error {
	// Outside the transaction, so that waiting behind a node that hangs does not make this one look dead.
	alive, err := s.exec(ctx, `UPDATE nodes SET expires_at = (SELECT ms FROM clock) + $2 WHERE id = $1`, id, leaseTerm.Milliseconds())
	if err != nil {
		return err
	}
	return s.Update(ctx, func(tx *Tx) error {
		if f, err := tx.InForce(ctx); err != nil || f.Outdated() != nil {
			return cmp.Or(err, ErrOutdated)
		}
		if alive {
			return tx.forgetDead(ctx, id)
		}
		n, ok := s.joined.Load(id)
		if !ok {
			return fmt.Errorf("node %s has not joined", id)
		}
		return tx.Rejoin(ctx, n.(Node))
	})
}

// Leave removes a node whose Workers have stopped.
func (s *Store) Leave(ctx context.Context, id string) error {
	s.joined.Delete(id)
	return s.Update(ctx, func(tx *Tx) error {
		_, err := tx.exec(ctx, `DELETE FROM nodes WHERE id = $1`, id)
		return err
	})
}

// Nodes returns the live nodes.
func (r reader) Nodes(ctx context.Context) ([]Node, error) {
	rows, err := bodies[Node](ctx, r, `SELECT body FROM nodes WHERE expires_at >= (SELECT ms FROM clock) ORDER BY id`)
	nodes := make([]Node, len(rows))
	for i, n := range rows {
		nodes[i] = *n
	}
	return nodes, err
}

// Rejoin changes what a node that has joined says of itself, unless a live one has another data_dir.
func (t *Tx) Rejoin(ctx context.Context, n Node) error {
	n.Format = ownFormatHash()
	t.AfterCommit(func() { t.store.joined.Store(n.ID, n) })
	err := t.execBody(ctx, `INSERT INTO nodes (body, id, expires_at) VALUES ($1, $2, (SELECT ms FROM clock) + $3)
		ON CONFLICT (id) DO UPDATE SET body = excluded.body, expires_at = excluded.expires_at`, n, n.ID, leaseTerm.Milliseconds())
	if err != nil {
		return err
	}
	if err := t.forgetDead(ctx, n.ID); err != nil {
		return err
	}
	others, err := t.Nodes(ctx)
	return cmp.Or(err, checkDataDir(n.DataDir, others))
}

func checkDataDir(own string, others []Node) error {
	for _, other := range others {
		if other.DataDir != own {
			return fmt.Errorf("%w: the plangate on %s has data_dir %s and this one has %s, but a saved plan applies only at the path where it was made. "+
				"Make them agree, or stop every node before starting any with the change; one that was killed counts for %s more",
				ErrDisagree, other.Host, other.DataDir, own, leaseTerm)
		}
	}
	return nil
}

// forgetDead spares the node that calls it, however long it has waited for its turn.
func (t *Tx) forgetDead(ctx context.Context, self string) error {
	if _, err := t.exec(ctx, `DELETE FROM nodes WHERE expires_at < (SELECT ms FROM clock) AND id <> $1`, self); err != nil {
		return err
	}
	live, err := column[string](ctx, t.reader, `SELECT id FROM nodes`)
	if err != nil {
		return err
	}
	now, err := t.now(ctx)
	if err != nil {
		return err
	}
	return errors.Join(t.jobs.requeueOrphans(ctx, live), t.jobs.releaseOverdue(ctx, now))
}
