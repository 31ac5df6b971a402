// Package envtx is the one way to change an environment or its runs. Whatever a step does to them is stored, audited,
// shown and followed up in the same transaction, so no use case can forget one of those. It touches only the database.
package envtx
