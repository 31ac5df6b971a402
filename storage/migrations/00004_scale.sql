-- Indexes, so that no routine work has to read every environment.

-- +goose Up

-- When time alone next gives the environment something to do. 0 is at once, and NULL is never.
ALTER TABLE environments ADD COLUMN due_at BIGINT DEFAULT 0;
CREATE INDEX environments_by_due ON environments (due_at) WHERE due_at IS NOT NULL;

CREATE INDEX open_runs_by_state ON runs (state) WHERE is_open;

-- These repeat what `body` says. The program fills them in for each row whose revision is 0.
ALTER TABLE environments ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
ALTER TABLE environments ADD COLUMN troubled BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE environments ADD COLUMN state_location TEXT;
ALTER TABLE environments ADD COLUMN lineage TEXT;
CREATE INDEX environments_by_revision ON environments (revision);
CREATE INDEX troubled_environments ON environments (name) WHERE troubled;
CREATE INDEX environments_by_state_location ON environments (state_location);
CREATE INDEX environments_by_lineage ON environments (lineage);

-- `source` is the name of an environment whose outputs `env` reads, or the hash of a state's location.
CREATE TABLE reads (
    env    TEXT NOT NULL,
    source TEXT NOT NULL,
    PRIMARY KEY (env, source)
);
CREATE INDEX reads_by_source ON reads (source);

CREATE TABLE merges (
    id   BIGINT PRIMARY KEY,
    head TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX merges_by_head ON merges (head);

-- A run's card, in its merge's thread, is behind while `asked` is more than `shown`.
CREATE TABLE merge_runs (
    run      BIGINT PRIMARY KEY,
    merge_id BIGINT NOT NULL,
    env      TEXT NOT NULL,
    asked    BIGINT NOT NULL DEFAULT 0,
    shown    BIGINT NOT NULL DEFAULT 0,
    urgency  BIGINT NOT NULL DEFAULT 0,
    verify   BOOLEAN NOT NULL DEFAULT FALSE
);
CREATE INDEX runs_by_merge ON merge_runs (merge_id, env);

-- What each version of a merge's card offered to Approve all.
CREATE TABLE listings (
    id       TEXT PRIMARY KEY,
    merge_id BIGINT NOT NULL,
    body     TEXT NOT NULL
);

-- The jobs that are queued and need not be queued again.
CREATE TABLE pending_jobs (
    name TEXT PRIMARY KEY
);

ALTER TABLE posts ADD COLUMN thread TEXT NOT NULL DEFAULT '';

-- What was last read of each GitHub team and Slack user group.
CREATE TABLE teams (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
