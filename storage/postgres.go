package storage

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	// poolSize leaves out the two connections that hold locks and listen for jobs.
	poolSize = 8
	// patience is how long either end waits for the other before it gives the connection up.
	patience = 10 * time.Second
	lockPoll = 50 * time.Millisecond
)

// wellFormed keeps out a URL in which part of a password could be read as a host or a database, and so be quoted.
var wellFormed = regexp.MustCompile(`^postgres(ql)?://([^@/?#]*@)?[^@]*$`)

// postgres is the engine for several nodes.
type postgres struct {
	where    string
	listener *pgxpool.Pool
	// locks is one session, which holds all of this node's named locks. The server frees them when it ends.
	locks    *sql.DB
	asking   sync.Mutex // held while using locks, so that no unlock times out before it is even sent
	log      *slog.Logger
	timeline string // an SQL expression
}

func (s *Store) openPostgres(ctx context.Context, o Options) error {
	config, err := pgxpool.ParseConfig(o.URL)
	if err != nil || !wellFormed.MatchString(o.URL) { // err may quote the password
		return errors.New("PLANGATE_DATABASE_URL cannot be used: write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
			"percent-encode any of @ / ? # % in the password, and check any options and the files that they name")
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, patience)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "plangate")
	listener, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	s.db = openPool(conn, poolSize)
	s.driver = postgresJobs(s.db, listener)
	e := &postgres{
		where:    fmt.Sprintf("the PostgreSQL database %q on %s:%d", conn.Database, conn.Host, conn.Port),
		listener: listener,
		locks:    openPool(conn, 1),
		log:      o.Log,
	}
	s.engine = e
	var created bool
	err = s.db.QueryRowContext(ctx, `SELECT to_regclass('goose_db_version') IS NOT NULL`).Scan(&created)
	if err != nil {
		err = fmt.Errorf("%w: check PLANGATE_DATABASE_URL, and that the server is up", err)
	} else {
		err = s.checkPostgres(ctx, o)
	}
	if err == nil && o.Existing && !created {
		err = fmt.Errorf("%w; has `plangate serve` run with this PLANGATE_DATABASE_URL?", ErrEmpty)
	}
	if err == nil {
		err = e.findTimeline(ctx, s.db)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot open %s: %w", s.engine, err), s.Close())
	}
	return nil
}

// openPool's sessions ask the server to end them, and so free their locks, should this node hang or its host vanish.
func openPool(config *pgx.ConnConfig, size int) *sql.DB {
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprintf(`SET idle_in_transaction_session_timeout = %[1]d; SET tcp_user_timeout = %[1]d;
			SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
			SET default_transaction_isolation = 'read committed'`, patience.Milliseconds()))
		return err
	}))
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

func (e *postgres) String() string       { return e.where }
func (*postgres) dialect() goose.Dialect { return goose.DialectPostgres }

func (*postgres) admit(context.Context, *Tx) error { return nil }

// serialize takes a lock with two keys, which no named lock, having one, can collide with.
func (*postgres) serialize(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('plangate'), 0)`)
	return err
}

// lock tries again and again, since waiting on the server would keep the session from freeing other names.
func (e *postgres) lock(ctx context.Context, name string) (unlock func(), err error) {
	for {
		taken, err := e.advise(ctx, `SELECT pg_try_advisory_lock(hashtextextended('plangate ' || $1, 0))`, name)
		if err != nil {
			return nil, err
		}
		if taken {
			break
		}
		select {
		case <-time.After(lockPoll):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		if held, err := e.advise(ctx, `SELECT pg_advisory_unlock(hashtextextended('plangate ' || $1, 0))`, name); !held {
			e.log.Warn("a lock was lost with its connection to the database", "name", name, "error", err)
		}
	}, nil
}

// advise outlives ctx, as cancelling a query closes the session and would free every other lock too.
func (e *postgres) advise(ctx context.Context, query, name string) (ok bool, err error) {
	e.asking.Lock()
	defer e.asking.Unlock()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	err = e.locks.QueryRowContext(ctx, query, name).Scan(&ok)
	return ok, err
}

// findTimeline does without one on a server that will not tell it, such as a standby.
func (e *postgres) findTimeline(ctx context.Context, db *sql.DB) error {
	e.timeline = `left(pg_walfile_name(pg_current_wal_lsn()), 8)`
	_, err := db.ExecContext(ctx, `SELECT `+e.timeline)
	if _, refused := errors.AsType[*pgconn.PgError](err); refused {
		e.timeline = `''`
		return nil
	}
	return err
}

// place is an SQL expression for where a row of facts is, given the transaction that wrote it. Loading a dump
// writes the row anew, a database made from a template has another id, and a recovery to a point in time starts
// another timeline. VACUUM changes none of them.
func (e *postgres) place(writer string) string {
	return `concat_ws(' ', ` + writer + `, 'facts'::regclass::oid, (SELECT oid FROM pg_database WHERE datname = current_database()), ` + e.timeline + `)`
}

// copied knows a dump from the first release, which recorded no identity, by one transaction having written all its events.
func (e *postgres) copied(ctx context.Context, tx *Tx) (copied bool, err error) {
	err = tx.tx.QueryRowContext(ctx, `SELECT coalesce(
		(SELECT value <> `+e.place("facts.xmin")+` FROM facts WHERE name = $1),
		(SELECT xmin FROM events WHERE id = 1 AND run = 0) = (SELECT xmin FROM events WHERE run <> 0 ORDER BY id DESC LIMIT 1),
		FALSE)`, identityFact).Scan(&copied)
	return copied, err
}

func (e *postgres) recordIdentity(ctx context.Context, tx *Tx) error {
	_, err := tx.exec(ctx, `INSERT INTO facts (name, value) VALUES ($1, `+e.place("txid_current() % 4294967296")+`)
		ON CONFLICT (name) DO UPDATE SET value = excluded.value`, identityFact)
	return err
}

// probe says nothing of a role that may only read, as that of `plangate status` may be.
func (*postgres) probe(ctx context.Context, db reader) error {
	const insufficientPrivilege = "42501"
	err := db.setFactToNow(ctx, probeFact)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == insufficientPrivilege {
		return nil
	}
	return err
}

func (e *postgres) backup(context.Context, string) error {
	return fmt.Errorf("the record is in %s, and this command copies only SQLite: "+
		"use `pg_dump --format=custom`, which is safe while plangate runs, and keep the seal key apart from the dump", e)
}

func (e *postgres) close() error {
	e.listener.Close()
	return e.locks.Close()
}
