-- Written so that SQLite and PostgreSQL both run it. Times are Unix milliseconds, and `body` is JSON.

-- +goose Up
CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

CREATE TABLE facts (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE environments (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE runs (
    id         BIGINT PRIMARY KEY,
    env        TEXT NOT NULL,
    state      TEXT NOT NULL,
    is_open    BOOLEAN NOT NULL,
    expires_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL,
    body       TEXT NOT NULL
);
CREATE UNIQUE INDEX one_open_run ON runs (env) WHERE is_open;
CREATE INDEX runs_by_env ON runs (env, id);

CREATE TABLE reports (
    id   BIGINT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE trials (
    repo     TEXT NOT NULL,
    pull     BIGINT NOT NULL,
    env      TEXT NOT NULL,
    saved_at BIGINT NOT NULL,
    body     TEXT NOT NULL,
    PRIMARY KEY (repo, pull, env)
);

-- `hash` covers `body` and the hash before it. The other columns repeat what `body` says, for searching.
CREATE TABLE events (
    id   BIGINT PRIMARY KEY,
    at   BIGINT NOT NULL,
    env  TEXT NOT NULL,
    run  BIGINT NOT NULL,
    hash TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run, id);

-- Each file is one age stream, cut into chunks. Chunk 0 is written last, and marks the file as whole.
CREATE TABLE sealed_files (
    run   BIGINT NOT NULL,
    name  TEXT NOT NULL,
    chunk BIGINT NOT NULL,
    data  BYTEA NOT NULL,
    PRIMARY KEY (run, name, chunk)
);

CREATE TABLE handled (
    id TEXT PRIMARY KEY,
    at BIGINT NOT NULL
);

CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    wanted     BOOLEAN NOT NULL
);

CREATE TABLE nodes (
    id         TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    body       TEXT NOT NULL
);

CREATE TABLE accounts (
    login TEXT PRIMARY KEY,
    id    BIGINT NOT NULL
);

CREATE TABLE commits (
    repo   TEXT NOT NULL,
    branch TEXT NOT NULL,
    sha    TEXT NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (repo, branch, sha)
);

CREATE TABLE posts (
    name    TEXT PRIMARY KEY,
    channel TEXT NOT NULL,
    ts      TEXT NOT NULL,
    hash    TEXT NOT NULL
);
