-- Who the contributors without an account were said to be.

-- +goose Up
CREATE TABLE attributions (
    id   TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
