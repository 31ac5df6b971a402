// Package storage keeps runs, their sealed files, the audit record and the job queue in one database,
// so that a decision, its record and the work that it causes commit together.
package storage

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"

	"filippo.io/age"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
	_ "modernc.org/sqlite" // registers the driver
)

const databaseFile = "plangate.db"

//go:embed migrations/*.sql
var migrations embed.FS

// ErrNotFound is wrapped by reads of what does not exist.
var ErrNotFound = errors.New("not found")

// Store is the database. Inside Update, use the Tx alone: SQLite has one connection, and the Tx holds it.
type Store struct {
	reader
	db       *sql.DB
	driver   riverdriver.Driver[*sql.Tx]
	inserter *river.Client[*sql.Tx]
	key      *age.X25519Identity
	log      *slog.Logger
}

// Options say where the store is.
type Options struct {
	Dir     string
	SealKey string // an age identity; if empty, the one in Dir
	Log     *slog.Logger
	// Existing is for commands that only read the record: nothing is created or migrated.
	Existing bool
}

// Open opens the store, creating and migrating it as needed.
func Open(ctx context.Context, o Options) (*Store, error) {
	if o.SealKey != "" && parseKey(o.SealKey) == nil {
		return nil, notAKey("PLANGATE_SEAL_KEY")
	}
	path := filepath.Join(o.Dir, databaseFile)
	if err := prepare(path, o.Existing); err != nil {
		return nil, err
	}
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)"},
		"_txlock": {"immediate"},
	}.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{reader: reader{db}, db: db, driver: riversqlite.New(db), log: o.Log}
	if err := s.start(ctx, o); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", path, err), db.Close())
	}
	return s, nil
}

func prepare(path string, existing bool) error {
	if existing {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("there is no record to read; has `plangate serve` run with this data_dir? %w", err)
		}
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("cannot create data_dir: %w", err)
	}
	// Made here because SQLite would make it readable by all.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot write in data_dir: %w", err)
	}
	return file.Close()
}

func (s *Store) start(ctx context.Context, o Options) (err error) {
	if err := s.migrate(ctx, o.Existing); err != nil {
		return err
	}
	if s.inserter, err = river.NewClient(s.driver, &river.Config{Logger: quiet(o.Log)}); err != nil {
		return err
	}
	return s.loadKey(ctx, o)
}

func (s *Store) migrate(ctx context.Context, checkOnly bool) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, files)
	if err != nil {
		return err
	}
	switch current, newest, err := provider.GetVersions(ctx); {
	case err != nil:
		return err
	case current > newest:
		return fmt.Errorf("its schema is version %d, and this plangate knows only up to %d: upgrade plangate", current, newest)
	case checkOnly && current < newest:
		return errors.New("its schema is older than this plangate's: start `plangate serve`, which migrates it")
	case checkOnly:
		return nil
	}
	jobs, err := rivermigrate.New(s.driver, &rivermigrate.Config{Logger: quiet(s.log)})
	if err != nil {
		return err
	}
	if _, err := jobs.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Tx is a transaction. Transactions run one at a time, so what one reads stays true until it commits.
type Tx struct {
	reader
	tx    *sql.Tx
	store *Store
}

// Update runs change in a transaction, which commits unless change returns an error.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := change(&Tx{reader: reader{tx}, tx: tx, store: s}); err != nil {
		return err
	}
	return tx.Commit()
}
