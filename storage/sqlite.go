package storage

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver
)

const (
	databaseFile = "plangate.db"
	lockFile     = "plangate.lock"
)

// sqlite is the engine for one node, which so has nobody else to wait for.
type sqlite struct {
	dir        string
	db         *sql.DB
	claim      *os.File // locked from Join until Close
	identified bool     // used in transactions alone
}

func (s *Store) openSQLite(ctx context.Context, o Options) error {
	if err := CheckSQLite(ctx, o); err != nil {
		return err
	}
	path := filepath.Join(o.Dir, databaseFile)
	if err := prepare(path, o.Existing); err != nil {
		return err
	}
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{
		"_pragma": {"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)"},
		"_txlock": {"immediate"},
	}.Encode()}
	db := sql.OpenDB(sqliteConnector{dsn.String()})
	db.SetMaxOpenConns(1)
	s.db = db
	s.engine = &sqlite{dir: o.Dir, db: db}
	s.driver = sqliteJobs(db)
	return nil
}

func prepare(path string, existing bool) error {
	if existing {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("%w; has `plangate serve` run with this data_dir? %w", ErrEmpty, err)
		}
		return nil
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		// First, so that what a crash leaves of a new database is not taken for a lost one.
		if err := (checkpoint{Starting: true}).write(filepath.Dir(path)); err != nil {
			return err
		}
	}
	file, err := createPrivate(path)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot write in data_dir: %w", err)
	}
	return file.Close()
}

// createPrivate makes an empty database file, since one that SQLite made would be readable by all.
func createPrivate(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_EXCL, 0o600)
}

func (e *sqlite) String() string                         { return filepath.Join(e.dir, databaseFile) }
func (*sqlite) dialect() goose.Dialect                   { return goose.DialectSQLite3 }
func (*sqlite) serialize(context.Context, *sql.Tx) error { return nil }

func (*sqlite) lock(context.Context, string) (func(), error) { return func() {}, nil }

// admit claims data_dir. That proves every earlier process dead, so nothing of theirs needs waiting for.
func (e *sqlite) admit(ctx context.Context, tx *Tx) error {
	file, err := os.OpenFile(filepath.Join(e.dir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return fmt.Errorf("cannot write in data_dir: %w", err)
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close() // nothing was written
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return fmt.Errorf("another plangate is running on %s: stop it first, or set PLANGATE_DATABASE_URL to run several on PostgreSQL", e.dir)
		}
		return fmt.Errorf("cannot lock %s: %w", file.Name(), err)
	}
	e.claim = file
	_, err = tx.exec(ctx, `DELETE FROM nodes; UPDATE leases SET expires_at = 0`)
	return errors.Join(err, tx.jobs.requeueOrphans(ctx, nil), removeUnfinishedCheckpoints(e.dir))
}

// copied goes by the files beside the database, as they were at the start: it cannot be replaced while it is open.
func (e *sqlite) copied(ctx context.Context, tx *Tx) (bool, error) {
	if e.identified {
		return false, nil
	}
	seen, seenErr := readCheckpoint(e.dir)
	now, nowErr := tx.checkpoint(ctx)
	identity, identityErr := tx.Fact(ctx, identityFact)
	err := errors.Join(seenErr, nowErr, identityErr)
	switch {
	case err != nil || now.Head.ID == 0: // nothing has happened in it
		return false, err
	case seen != nil:
		return seen.copied || seen.Starting || seen.Restored != now.Restored, nil
	case identity != "":
		return true, nil
	default: // the first release kept no checkpoint, but left its lock wherever it ran
		_, err := os.Stat(filepath.Join(e.dir, lockFile))
		return err != nil, nil
	}
}

func (e *sqlite) recordIdentity(ctx context.Context, tx *Tx) error {
	tx.AfterCommit(func() { e.identified = true })
	return tx.SetFact(ctx, identityFact, checkpointFile)
}

// probe also takes new room on the disk, since a small write can still fit in the log of a full one.
func (e *sqlite) probe(ctx context.Context, db reader) error {
	if err := db.setFactToNow(ctx, probeFact); err != nil {
		return err
	}
	file, err := os.CreateTemp(e.dir, "probe")
	if err != nil {
		return err
	}
	removeErr := os.Remove(file.Name()) // at once, so that a crash leaves nothing
	_, err = io.CopyN(file, rand.Reader, 64<<10)
	return errors.Join(removeErr, err, file.Sync(), file.Close())
}

func (e *sqlite) backup(ctx context.Context, path string) error {
	path, err := filepath.Abs(path) // or SQLite would read a name that starts with "file:" as a URL
	if err != nil {
		return err
	}
	file, err := createPrivate(path)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a backup never overwrites: name a new file", path)
	} else if err != nil {
		return fmt.Errorf("cannot create the backup: %w", err)
	}
	_, err = e.db.ExecContext(ctx, `VACUUM INTO $1`, path)
	if err == nil {
		err = markAsBackup(ctx, path)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(fmt.Errorf("cannot write %s: %w", path, err), os.Remove(path))
	}
	return nil
}

// markAsBackup drops the clicks that were waiting their turn too: the original goes on to act on them.
func markAsBackup(ctx context.Context, path string) (err error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path}).String())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	jobs, err := openJobQueue(sqliteJobs(db), tx)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT OR REPLACE INTO facts (name, value) VALUES ($1, '')`, backupFact)
	return errors.Join(err, jobs.dropClicks(ctx), tx.Commit())
}

func (e *sqlite) close() error {
	file := e.claim
	if file == nil {
		return nil
	}
	e.claim = nil
	// Closing alone would leave the lock with a child that is between fork and exec.
	return errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_UN), file.Close())
}
