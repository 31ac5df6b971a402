package testtools

import (
	"io"
	"strings"
	"testing"
)

// failures counts a test's errors in place of failing it.
type failures struct {
	testing.TB
	count int
}

func (f *failures) Error(...any) { f.count++ }

func TestFlatMemoryCatchesAReaderThatKeepsItAll(t *testing.T) {
	seen, megabyte := &failures{TB: t}, strings.Repeat("x", 1<<20)
	FlatMemory(seen, func(size int) func() {
		var parts []io.Reader
		for range size / len(megabyte) {
			parts = append(parts, strings.NewReader(megabyte))
		}
		return func() { _, _ = io.ReadAll(io.MultiReader(parts...)) }
	})
	if seen.count != 1 {
		t.Errorf("%d errors, want 1", seen.count)
	}
}
