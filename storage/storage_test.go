package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/policy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// suite is what must hold on both databases. Each test is given an empty one.
var suite = map[string]func(*testing.T, Options){
	"an environment has one open run":       testOneOpenRun,
	"every kind of row reads back":          testEveryKindOfRow,
	"sealed files":                          testSealedFiles,
	"refusals to open":                      testOpenRefusals,
	"transactions run one at a time":        testUpdatesTakeTurns,
	"exclusively":                           testExclusively,
	"a restart is no restore":               testNoRestore,
	"a database behind its checkpoint":      testRolledBack,
	"stalls":                                testStalls,
	"unwritable":                            testUnwritable,
	"lease":                                 testLease,
	"prune":                                 testPrune,
	"written files":                         testWrittenFiles,
	"a job commits with its transaction":    testJobCommits,
	"the age of each queue":                 testQueueAges,
	"jobs start without waiting for a poll": testJobsStartAtOnce,
	"a worker takes only its queues":        testQueues,
	"unsent":                                testUnsent,
	"a node joins, beats and leaves":        testNodeLife,
	"a dead node's jobs run again in order": testOrphanedJobs,
	"an abandoned job never counts or runs": testAbandonedJobs,
	"an overdue job waits for no leader":    testOverdueJobs,
	"one configuration is in force":         testOffers,
	"a newer version takes over":            testTakingOver,
	"reading the audit record":              testAudit,
	"the audit record is append-only":       testAppendOnly,
	"verify finds each change":              testVerify,
}

func runEach(t *testing.T, tests map[string]func(*testing.T, Options), empty func(*testing.T) Options) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, empty(t))
		})
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("got %v, want %q and no secret", err, phrase)
		}
	}
}

func execute(t *testing.T, s *Store, statements string) {
	t.Helper()
	_, err := s.exec(t.Context(), statements)
	must(t, err)
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return value
}

// asNodes returns two stores that act as two nodes. On SQLite, which has only one, they are the same.
func asNodes(t *testing.T, o Options) [2]*Store {
	s := open(t, o)
	if o.URL == "" {
		return [2]*Store{s, s}
	}
	return [2]*Store{s, open(t, o)}
}

func open(t *testing.T, o Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), o)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func save(t *testing.T, s *Store, run *policy.Run) error {
	return s.Update(t.Context(), func(tx *Tx) error { return tx.SaveRun(t.Context(), run) })
}

func seal(t *testing.T, s *Store, run int64, name File, content []byte) (string, error) {
	return s.Seal(t.Context(), run, name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func unseal(t *testing.T, s *Store, run int64, name File) (content []byte, sum string, err error) {
	sum, err = s.Unseal(t.Context(), run, name, func(r io.Reader) (err error) {
		content, err = io.ReadAll(r)
		return err
	})
	return content, sum, err
}

func testOneOpenRun(t *testing.T, o Options) {
	s := open(t, o)
	first := &policy.Run{Env: "prod", State: policy.Waiting}
	must(t, save(t, s, first))
	if err := save(t, s, &policy.Run{Env: "prod", State: policy.Planning}); err == nil {
		t.Fatal("a second open run was stored")
	}
	first.State = policy.Superseded
	must(t, save(t, s, first))
	must(t, save(t, s, &policy.Run{Env: "prod", State: policy.Planning}))
	if run, err := s.OpenRun(t.Context(), "prod"); err != nil || run.ID != 2 {
		t.Errorf("open run = %+v, %v; want run 2", run, err)
	}
}

func testSealedFiles(t *testing.T, o Options) {
	s := open(t, o)
	run := &policy.Run{Env: "prod", State: policy.Planning}
	must(t, save(t, s, run))
	content := bytes.Repeat([]byte("CANARY "+rand.Text()), 100_000)
	sealedSum, err := seal(t, s, run.ID, PlanFile, content)
	must(t, err)
	_, err = seal(t, s, run.ID, PlanText, []byte("masked"))
	must(t, err)

	if got, sum, err := unseal(t, open(t, o), run.ID, PlanFile); err != nil || sum != sealedSum || !bytes.Equal(got, content) {
		t.Fatalf("read back %d of %d bytes: %v", len(got), len(content), err)
	}
	entries, err := os.ReadDir(o.Dir)
	must(t, err)
	for _, entry := range entries {
		raw, _ := os.ReadFile(filepath.Join(o.Dir, entry.Name()))
		if info, _ := entry.Info(); bytes.Contains(raw, []byte("CANARY")) || info.Mode().Perm() != 0o600 {
			t.Errorf("%s (%s) gives the plan away", entry.Name(), info.Mode())
		}
	}

	_, err = s.exec(t.Context(), `DELETE FROM sealed_files WHERE chunk = 4`)
	must(t, err)
	if _, _, err := unseal(t, s, run.ID, PlanFile); err == nil {
		t.Error("a file without its last chunk was read as whole")
	}

	run.State = policy.Discarded
	must(t, save(t, s, run))
	if _, err := seal(t, s, run.ID, WorkspaceFile, content); err == nil {
		t.Error("a workspace was stored for a run that has ended")
	}
	if files, err := s.Files(t.Context(), run.ID); err != nil || len(files) != 1 || files[0] != PlanText {
		t.Errorf("an ended run has %v, %v; want only the masked text", files, err)
	}
}

func testOpenRefusals(t *testing.T, o Options) {
	refused := func(key string, existing bool, want string) {
		t.Helper()
		_, err := Open(t.Context(), Options{Dir: o.Dir, URL: o.URL, Log: o.Log, SealKey: key, Existing: existing})
		wantError(t, err, want)
	}
	refused(o.SealKey, true, "there is no record")
	s := open(t, o)
	refused(newKey(t), false, "PLANGATE_SEAL_KEY is not the key that it is sealed with")
	refused("CANARY", false, "is not one age identity")
	must(t, os.RemoveAll(filepath.Join(o.Dir, keyFile)))
	refused("", false, "restore the seal key")
	execute(t, s, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
	refused(o.SealKey, false, "upgrade plangate")
	refused(o.SealKey, true, "upgrade plangate")
}

func newKey(t *testing.T) string {
	key, err := age.GenerateX25519Identity()
	must(t, err)
	return key.String()
}

// growFact reads a fact and writes it back longer, which loses writes unless callers take turns.
func growFact(ctx context.Context, from reader, write func(string) error) error {
	value, err := from.Fact(ctx, "marks")
	if err != nil {
		return err
	}
	return write(value + "|")
}

func wantNoLostWrite(t *testing.T, nodes [2]*Store, writers int, grow func(*Store) error) {
	t.Helper()
	var group errgroup.Group
	for i := range writers {
		group.Go(func() error { return grow(nodes[i%2]) })
	}
	must(t, group.Wait())
	if marks, err := nodes[0].Fact(t.Context(), "marks"); err != nil || len(marks) != writers {
		t.Errorf("%d of %d writes were kept: %v", len(marks), writers, err)
	}
}

func testUpdatesTakeTurns(t *testing.T, o Options) {
	ctx := t.Context()
	wantNoLostWrite(t, asNodes(t, o), 40, func(s *Store) error {
		return s.Update(ctx, func(tx *Tx) error {
			return growFact(ctx, tx.reader, func(value string) error { return tx.SetFact(ctx, "marks", value) })
		})
	})
}

func testExclusively(t *testing.T, o Options) {
	nodes, ctx := asNodes(t, o), t.Context()
	wantNoLostWrite(t, nodes, 4*poolSize, func(s *Store) error {
		return s.Exclusively(ctx, "card", func() error {
			return growFact(ctx, s.reader, func(value string) error {
				return s.Update(ctx, func(tx *Tx) error { return tx.SetFact(ctx, "marks", value) })
			})
		})
	})

	innermost := errors.New("innermost")
	var hold func(n int) error
	hold = func(n int) error {
		if n > 0 {
			return nodes[0].Exclusively(ctx, fmt.Sprint(n), func() error { return hold(n - 1) })
		}
		must(t, nodes[0].Enqueue(ctx, ShowJob{}))
		brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		if err := nodes[1].Exclusively(brief, "1", func() error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("asking for a name that is held: %v", err)
		}
		return innermost
	}
	if err := hold(2 * poolSize); !errors.Is(err, innermost) {
		t.Errorf("holding more names than there are connections: %v", err)
	}
	must(t, nodes[1].Exclusively(ctx, "1", func() error { return nil }))
}

func testPrune(t *testing.T, o Options) {
	s, ctx, now := open(t, o), t.Context(), time.Now()
	old := &policy.Run{ID: 2 * pruneWindow, Env: "prod", State: policy.Applied, EndedAt: now.Add(-3 * time.Hour)}
	recent := &policy.Run{Env: "prod", State: policy.Applied, EndedAt: now}
	waiting := &policy.Run{Env: "prod", State: policy.Waiting}
	for _, run := range []*policy.Run{old, recent, waiting} {
		must(t, save(t, s, run))
		for _, name := range []File{ApplyLog, PlanText} {
			_, err := seal(t, s, run.ID, name, []byte("text"))
			must(t, err)
		}
	}
	for chunk := 2; chunk < 70; chunk++ {
		must(t, (&chunks{ctx: ctx, store: s, run: old.ID, name: ApplyLog}).insert(chunk, []byte("more than a batch")))
	}
	saveTrial := func(env string) {
		must(t, s.Update(ctx, func(tx *Tx) error { return tx.SavePullPreview(ctx, "acme/infra", 7, &policy.PullPreview{Env: env}) }))
	}
	saveTrial("prod")
	saveTrial("stg")
	execute(t, s, `UPDATE trials SET saved_at = 0`)
	saveTrial("stg")

	must(t, s.Prune(ctx, now.Add(-time.Hour)))
	left, err := column[string](ctx, s.reader, `SELECT DISTINCT run || ' ' || name FROM sealed_files`)
	slices.Sort(left)
	if want := []string{"1 apply.log", "1 plan.txt", "1000 plan.txt", "2 apply.log", "2 plan.txt"}; err != nil || !slices.Equal(left, want) {
		t.Errorf("left %q, %v; want %q", left, err, want)
	}
	if left, err := s.PullPreviews(ctx, "acme/infra", 7); err != nil || len(left) != 1 || left[0].Env != "stg" {
		t.Errorf("previews = %v, %v; want only the one that was saved again", left, err)
	}
	if runs, err := s.History(ctx, "prod", 10); err != nil || len(runs) != 3 {
		t.Errorf("%d of 3 runs are left: %v", len(runs), err)
	}
}

func testLease(t *testing.T, o Options) {
	s, ctx := open(t, o), t.Context()
	ours, theirs := Lease{"prod", "a"}, Lease{"prod", "b"}
	if taken, err := s.AcquireLease(ctx, ours); !taken || err != nil {
		t.Fatalf("a free lease was not taken: %v", err)
	}
	execute(t, s, `UPDATE leases SET expires_at = 0`)
	must(t, s.RenewLease(ctx, ours))
	if lapsed, err := s.ExpiredLeases(ctx); err != nil || len(lapsed) != 0 {
		t.Fatalf("just after renewal, lapsed = %v, %v", lapsed, err)
	}
	execute(t, s, `UPDATE leases SET expires_at = expires_at - 15001`)
	if taken, err := s.AcquireLease(ctx, theirs); taken || err != nil {
		t.Fatalf("a lapsed lease was taken before anyone recovered it: %v", err)
	}
	if lapsed, err := s.ExpiredLeases(ctx); err != nil || len(lapsed) != 1 || lapsed[0] != ours {
		t.Fatalf("lapsed = %v, %v", lapsed, err)
	}
	must(t, s.Update(ctx, func(tx *Tx) error {
		wanted, err := tx.ReleaseLease(ctx, ours)
		if !wanted {
			t.Error("the request made meanwhile was lost")
		}
		return err
	}))
	if err := s.RenewLease(ctx, ours); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("renewing a released lease: %v", err)
	}
}
