// Package testtools finds the real programs that tests run, and so sorts the tests into three tiers:
//
//   - `go test -short` runs those that need only Go and git.
//   - `make test` adds those that need a program which it can install without root.
//   - `make test-all` adds those that are [Slow].
//
// In a tier that includes a test, a missing program fails it. Only tests import this package.
package testtools
