-- Indexes, so that no routine work has to read every environment.

-- +goose Up

-- When time alone next gives the environment something to do. 0 is at once, and NULL is never.
ALTER TABLE environments ADD COLUMN due_at BIGINT DEFAULT 0;
CREATE INDEX environments_by_due ON environments (due_at) WHERE due_at IS NOT NULL;

CREATE INDEX open_runs_by_state ON runs (state) WHERE is_open;
