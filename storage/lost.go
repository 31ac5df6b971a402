package storage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// ErrLost is wrapped by Open if data_dir has served a database that is now gone, empty or damaged.
// Starting afresh would forget every freeze, hold and author.
var ErrLost = errors.New("the record is lost")

func refuseLost(what, restore, dir string) error {
	return fmt.Errorf("%w: %s. To restore it, %s, and start with the same seal key. To start afresh instead, "+
		"which forgets every freeze, hold and author, and the audit record, move %s away", ErrLost, what, restore, dir)
}

// signOfEarlierUse names a file which shows that data_dir has served a database, or is empty.
func signOfEarlierUse(o Options) (sign string, err error) {
	w, err := readCheckpoint(o.Dir)
	if err != nil || w != nil && w.Starting {
		return "", err
	}
	has := func(pattern string) bool {
		names, _ := fs.Glob(os.DirFS(o.Dir), pattern) // the patterns are well formed
		return len(names) > 0
	}
	switch {
	case w != nil:
		return checkpointFile, nil
	case has(lockFile):
		return lockFile, nil
	case has("git/*/*.git"):
		return "its Git mirrors", nil
	case has(databaseFile) && has(keyFile):
		return databaseFile + " beside " + keyFile, nil
	case has(databaseFile) && o.SealKey != "":
		return databaseFile, nil
	default:
		return "", nil
	}
}

// CheckSQLite returns ErrLost if the SQLite database is not the whole one that data_dir has served. It writes nothing.
func CheckSQLite(ctx context.Context, o Options) error {
	sign, err := signOfEarlierUse(o)
	if err != nil || sign == "" {
		return err
	}
	path := filepath.Join(o.Dir, databaseFile)
	fault, err := faultOf(ctx, path, !o.Existing)
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		if primary := failure.Code() & 0xff; primary == codes.SQLITE_CORRUPT || primary == codes.SQLITE_NOTADB {
			fault = "is damaged"
		}
	}
	if fault == "" { // any other error is met again by opening it
		return nil
	}
	return refuseLost(fmt.Sprintf("%s %s, but plangate has run here before (%s)", path, fault, sign),
		"put a backup in an empty data_dir as "+databaseFile+" (or set PLANGATE_DATABASE_URL, if it is in PostgreSQL)", o.Dir)
}

// faultOf says what is wrong with a database file, or is empty.
func faultOf(ctx context.Context, path string, thorough bool) (string, error) {
	const smallestPage = 512
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "is missing", nil
	case err != nil:
		return "", err
	case info.Size() < smallestPage:
		return "is empty", nil
	}
	// A log is there while it is in use, and after a crash. It may hold the pages that the file lacks.
	_, err = os.Stat(path + "-wal")
	logged := err == nil
	mode := "immutable=1"
	if logged {
		mode = "mode=ro&_pragma=busy_timeout(10000)"
	}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: mode}).String())
	if err != nil {
		return "", err
	}
	defer func() { _ = db.Close() }() // it was only read
	var size int64
	var hasFacts bool
	err = db.QueryRowContext(ctx, `SELECT page_size * page_count, EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'facts')
		FROM pragma_page_size, pragma_page_count`).Scan(&size, &hasFacts)
	if err != nil {
		return "", err
	}
	if !logged && info.Size() < size {
		return "is cut short", nil
	}
	if logged && thorough {
		if verdict, err := column[string](ctx, reader{db}, `PRAGMA quick_check(1)`); err != nil {
			return "", err
		} else if verdict[0] != "ok" {
			return "is damaged", nil
		}
	}
	if blank, err := (reader{db}).blank(ctx, hasFacts); err != nil || !blank {
		return "", err
	}
	return "has no record in it", nil
}

// checkPostgres is CheckSQLite for a database that has just been connected to.
func (s *Store) checkPostgres(ctx context.Context, o Options) error {
	sign, err := signOfEarlierUse(o) // first, since another node may be ending its first start
	if err != nil || sign == "" {
		return err
	}
	var hasFacts bool
	if err := s.db.QueryRowContext(ctx, `SELECT to_regclass('facts') IS NOT NULL`).Scan(&hasFacts); err != nil {
		return err
	}
	if blank, err := (reader{s.db}).blank(ctx, hasFacts); err != nil || !blank {
		return err
	}
	return refuseLost(fmt.Sprintf("it has no record in it, but plangate has run on this data_dir before (%s)", sign),
		"check PLANGATE_DATABASE_URL or load a dump with pg_restore", o.Dir)
}

// blank reports a database whose first start never ended, or that has been emptied since.
func (r reader) blank(ctx context.Context, hasFacts bool) (bool, error) {
	if !hasFacts {
		return true, nil
	}
	recipient, err := r.Fact(ctx, recipientFact)
	return recipient == "", err
}
