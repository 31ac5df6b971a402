-- What each database has to say in its own words.

-- +goose Up
-- Nodes' clocks may disagree, so who is alive is judged by this one.
CREATE VIEW clock AS SELECT (extract(epoch FROM statement_timestamp()) * 1000)::BIGINT AS ms, statement_timestamp() AS stamp;

-- +goose StatementBegin
CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE EXCEPTION 'the audit record is append-only'; END $$;
-- +goose StatementEnd
CREATE TRIGGER events_never_change BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_audit_change();
