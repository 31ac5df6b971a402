// Package github asks GitHub where commits came from, who wrote them and how their checks stand, and reads webhooks.
// All that it writes is comments on pull requests. It never retries: that is for the caller's queue.
package github
