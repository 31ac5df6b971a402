package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"filippo.io/age"
	"github.com/pressly/goose/v3"
)

// ErrNotFound is wrapped by reads of what does not exist.
var ErrNotFound = errors.New("not found")

// ErrUnprepared is wrapped by Open, with Existing, if the database has yet to be created or migrated.
var ErrUnprepared = errors.New("there is no record to read")

// ErrEmpty is the ErrUnprepared of a database that has yet to be created.
var ErrEmpty = fmt.Errorf("%w", ErrUnprepared)

// Store is the database. Inside Update, use the Tx alone: SQLite has one connection, and the Tx holds it.
type Store struct {
	reader
	engine  engine
	dir     string
	probe   probe
	db      *sql.DB
	driver  jobDriver
	key     *age.X25519Identity
	log     *slog.Logger
	writing chan struct{} // full during an Update, so that those who wait their turn hold no connection
	urgent  urgent
	turns   sync.Map // by the name given to Exclusively: a channel that is closed when its holder is done
	joined  sync.Map // by id: each Node that joined through this store
}

// engine is all that SQLite and PostgreSQL do differently.
type engine interface {
	// String says where the database is, without any secret.
	fmt.Stringer
	dialect() goose.Dialect
	// serialize makes a transaction wait for those of other nodes.
	serialize(ctx context.Context, tx *sql.Tx) error
	// lock takes a name from other nodes. This node never asks for one that it has.
	lock(ctx context.Context, name string) (unlock func(), err error)
	// admit is the first step of a node's joining.
	admit(ctx context.Context, tx *Tx) error
	// copied reports a database that is not the one that was last identified, but a copy of it.
	copied(ctx context.Context, tx *Tx) (bool, error)
	recordIdentity(ctx context.Context, tx *Tx) error
	// probe fails if the database cannot be written.
	probe(ctx context.Context, db reader) error
	backup(ctx context.Context, path string) error
	close() error
}

// Options say where the store is.
type Options struct {
	Dir     string
	URL     string // postgres://…; if empty, SQLite in Dir
	SealKey string // an age identity; if empty, the one in Dir
	Log     *slog.Logger
	Worker  bool // the node runs tools, and does not serve
	// Existing is for commands that only read the record: nothing is created or migrated.
	Existing bool
}

// Open opens the store, creating and migrating it as needed.
func Open(ctx context.Context, o Options) (*Store, error) {
	if o.SealKey != "" && parseKey(o.SealKey) == nil {
		return nil, notAKey("PLANGATE_SEAL_KEY")
	}
	if !o.Existing {
		if err := os.MkdirAll(o.Dir, 0o700); err != nil {
			return nil, fmt.Errorf("cannot create data_dir: %w", err)
		}
	}
	s := &Store{dir: o.Dir, log: o.Log, writing: make(chan struct{}, 1)}
	connect := s.openSQLite
	if o.URL != "" {
		connect = s.openPostgres
	}
	if err := connect(ctx, o); err != nil {
		return nil, err
	}
	s.reader = reader{s.db}
	if err := s.start(ctx, o); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", s.engine, err), s.Close())
	}
	return s, nil
}

func (s *Store) start(ctx context.Context, o Options) error {
	if o.URL != "" && !o.Existing { // on SQLite no other node is running
		if err := s.takeOver(ctx, o); err != nil {
			return err
		}
	}
	if err := s.Exclusively(ctx, "migration", func() error { return s.migrate(ctx, o.Existing) }); err != nil {
		return err
	}
	if err := s.loadKey(ctx, o); err != nil || o.Existing {
		return err
	}
	if err := s.findRestore(ctx); err != nil {
		return err
	}
	return s.indexEnvironments(ctx)
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.engine.close()) }

// Backup copies the database, as it is at one moment, to a new file. The seal key is not in it.
func (s *Store) Backup(ctx context.Context, path string) error { return s.engine.backup(ctx, path) }

// Tx is a transaction. Transactions run one at a time, on all nodes, so what one reads stays true until it commits.
type Tx struct {
	reader
	tx       *sql.Tx
	store    *Store
	jobs     jobQueue
	after    []func()
	recorded bool // an event
}

// AfterCommit calls do if the transaction commits, before this node's next one begins. It must not use the store.
func (t *Tx) AfterCommit(do func()) { t.after = append(t.after, do) }

// Update runs change in a transaction, which commits unless change returns an error.
// It must wait for nothing but the database: PostgreSQL ends a transaction that goes quiet.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	s.storeUrgent(ctx)
	return s.transact(ctx, change)
}

func (s *Store) transact(ctx context.Context, change func(*Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	jobs, err := openJobQueue(s.driver, tx)
	if err != nil {
		return err
	}
	if err := s.engine.serialize(ctx, tx); err != nil {
		return err
	}
	t := &Tx{reader: reader{tx}, tx: tx, store: s, jobs: jobs}
	if err := change(t); err != nil {
		return err
	}
	if t.recorded {
		if err := t.saveCheckpoint(ctx); err != nil {
			return err
		}
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	for _, do := range t.after {
		do()
	}
	return nil
}

// Exclusively runs do when no other call of that name is running, on any node. It is no transaction, so do may be slow.
func (s *Store) Exclusively(ctx context.Context, name string, do func() error) error {
	done := make(chan struct{})
	for {
		other, taken := s.turns.LoadOrStore(name, done)
		if !taken {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer close(done)
	defer s.turns.Delete(name)
	unlock, err := s.engine.lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}
