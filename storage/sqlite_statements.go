package storage

import (
	"context"
	"database/sql/driver"
	"errors"

	modernc "modernc.org/sqlite"
)

// mostStatements is well above the number that are used again and again.
const mostStatements = 200

// sqliteConnector opens connections that keep their statements, as pgx's do. SQLite takes longer to compile one than to run it.
type sqliteConnector struct{ dsn string }

func (sqliteConnector) Driver() driver.Driver { return &modernc.Driver{} }

func (c sqliteConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(c.dsn)
	if err != nil {
		return nil, err
	}
	return &keepingConn{sqliteConn: conn.(sqliteConn), idle: map[string]statement{}}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// keepingConn needs no lock, since database/sql holds one around each call.
type keepingConn struct {
	sqliteConn
	idle map[string]statement // by their text
}

func (c *keepingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) == 0 { // mostly a migration's
		return c.sqliteConn.ExecContext(ctx, query, args)
	}
	s, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := s.ExecContext(ctx, args)
	return result, c.putBack(query, s, err)
}

func (c *keepingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.take(ctx, query)
	if err != nil {
		return nil, err
	}
	rows, err := s.QueryContext(ctx, args)
	if err != nil {
		return nil, c.putBack(query, s, err)
	}
	return statementRows{rows, func() error { return c.putBack(query, s, rows.Close()) }}, nil
}

// statementRows have their statement to themselves until they are closed.
type statementRows struct {
	driver.Rows
	close func() error
}

func (r statementRows) Close() error { return r.close() }

func (c *keepingConn) take(ctx context.Context, query string) (statement, error) {
	if s, kept := c.idle[query]; kept {
		delete(c.idle, query)
		return s, nil
	}
	s, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.(statement), nil
}

// putBack keeps a statement unless its use failed, and returns that failure.
func (c *keepingConn) putBack(query string, s statement, failure error) error {
	if failure != nil || c.idle[query] != nil || len(c.idle) >= mostStatements {
		_ = s.Close() // it could only repeat the failure
	} else {
		c.idle[query] = s
	}
	return failure
}

func (c *keepingConn) Close() (err error) {
	for _, s := range c.idle {
		err = errors.Join(err, s.Close())
	}
	return errors.Join(err, c.sqliteConn.Close())
}
