// Package scaffold looks through a clone of the user's repository, and drafts a configuration for it.
// It reads what Git tracks, runs none of it, and reaches no network.
package scaffold
