// Package storage keeps runs, their sealed files, the audit record and the job queue in one database,
// so that a decision, its record and the work that it causes commit together.
//
// It alone speaks SQL, to SQLite or PostgreSQL, and it writes a few files in data_dir. It decides nothing about a run.
// The queue is River, which only river.go and river_workers.go use, and only through its client.
package storage
