package runner

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

func TestALongLogLosesOnlyItsMiddle(t *testing.T) {
	for text, want := range map[string]string{
		"start end": "start end",
		"start " + strings.Repeat("x", 1000) + " end": "start \n[plangate: the log is over 100 MB, so 1000 bytes are left out here]\n end",
	} {
		var kept strings.Builder
		e := &ends{to: &kept, head: 6, tail: 4}
		if _, err := io.CopyBuffer(e, struct{ io.Reader }{strings.NewReader(text)}, make([]byte, 7)); err != nil || e.Close() != nil {
			t.Fatal(err)
		}
		if kept.String() != want || cap(e.last) > 64 {
			t.Errorf("kept %q in %d bytes, want %q", kept.String(), cap(e.last), want)
		}
	}
}

// sparseLog is a log of that size, which is one long line between its first and its last.
func sparseLog(t *testing.T, dir string, size int, first, last string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	_, firstErr := file.WriteString(first + "\n")
	_, lastErr := file.WriteAt([]byte("\n"+last+"\n"), int64(size-len(last)-2))
	if err := errors.Join(firstErr, lastErr, file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func TestALogIsKeptUpTo100MB(t *testing.T) {
	t.Parallel()
	s := &Session{home: t.TempDir(), mask: mask.New("hunter2")}
	var kept bytes.Buffer
	kept.Grow(101 << 20)
	if err := s.writeLogs(&kept, []string{sparseLog(t, s.home, 100<<20+1004, "Creating...", "Error: hunter2")}); err != nil {
		t.Fatal(err)
	}
	const want = "Creating...\n\n[plangate: the log is over 100 MB, so 1000 bytes are left out here]\n\nError: ***\n"
	head, tail := kept.Bytes()[:99<<20], kept.Bytes()[99<<20:]
	if got := string(bytes.TrimRight(head, "\x00")) + strings.ReplaceAll(string(tail), "\x00", ""); got != want {
		t.Errorf("kept %.200q, want %q", got, want)
	}
}

func TestMemoryDoesNotGrowWithALog(t *testing.T) {
	testtools.Long(t)
	ctx := t.Context()
	s := &Session{home: t.TempDir(), mask: mask.New("hunter2"), run: &policy.Run{Env: "prod", State: policy.Applying}}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := storage.Open(ctx, storage.Options{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	must(err)
	defer func() { must(store.Close()) }()
	must(store.Update(ctx, func(tx *storage.Tx) error { return tx.SaveRun(ctx, s.run) }))
	s.vault = store
	plan := &policy.Plan{Changes: []policy.Change{{Address: "a.b"}}}

	testtools.FlatMemory(t, func(size int) func() {
		log := sparseLog(t, s.home, size, strings.Repeat("a.b: Still creating... [10s elapsed]\n", size/80), "a.b: Creation complete")
		return func() {
			if terraform, ansible := terraformProgress(log, plan)(), ansibleProgress(log)(); !strings.Contains(terraform, "a.b: creation complete") ||
				!strings.HasSuffix(ansible, "a.b: Creation complete") {
				t.Errorf("the progress is %q and %.200q", terraform, ansible)
			}
			must(s.sealLogFiles(ctx, storage.ApplyLog, []string{log}))
			_, err := s.vault.Unseal(ctx, s.run.ID, storage.ApplyLog, func(r io.Reader) error {
				if got, err := io.Copy(io.Discard, r); got != int64(size) {
					return fmt.Errorf("%d bytes of %d were kept: %w", got, size, err)
				}
				return nil
			})
			must(err)
		}
	})
}
