// Package catalog is the configuration in force: each environment, with all that follows from its settings and secrets.
// A catalog never changes; a reload makes another. It looks up users and programs, and touches nothing else.
package catalog
