// Package metrics holds what a node tells Prometheus. No label carries text from a repository, a tool or a person.
// It alone uses the Prometheus client, and reads only what it is handed.
package metrics
