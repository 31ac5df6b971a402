package testtools

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// Long leaves a test out of `go test -short`.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("left to `make test`")
	}
}

// Slow leaves a test to `make test-all`, because it takes long or needs more of the system than an ordinary user has.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv("PLANGATE_TEST_ALL") != "" && !testing.Short() {
		return
	}
	if list := os.Getenv("PLANGATE_TEST_SLOW_LIST"); list != "" {
		if err := addTo(list, t.Name()); err != nil {
			t.Fatal(err)
		}
	}
	t.Skip("left to `make test-all`; set PLANGATE_TEST_ALL=1 to run it")
}

// addTo notes a test's package and its pattern for -run, so that `make test-all` runs just what `make test` left.
func addTo(list, test string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(list, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, ".%s\t^%s$\n", strings.TrimPrefix(dir, Root()), strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^"))
	return errors.Join(err, file.Close())
}
