package storage

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/plangate/plangate/policy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func options(t *testing.T) Options {
	return Options{Dir: filepath.Join(t.TempDir(), "data dir?#"), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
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

func TestAnEnvironmentHasOneOpenRun(t *testing.T) {
	s := open(t, options(t))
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

func TestSealedFiles(t *testing.T) {
	o := options(t)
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

func TestOpenRefusals(t *testing.T) {
	o := options(t)
	refused := func(o Options, want string) {
		t.Helper()
		if _, err := Open(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(Options{Dir: o.Dir, Existing: true}, "there is no record")
	s := open(t, o)
	other, err := age.GenerateX25519Identity()
	must(t, err)
	refused(Options{Dir: o.Dir, Log: o.Log, SealKey: other.String()}, "PLANGATE_SEAL_KEY is not the key that it is sealed with")
	refused(Options{Dir: o.Dir, Log: o.Log, SealKey: "CANARY"}, "is not one age identity")
	must(t, os.Remove(filepath.Join(o.Dir, keyFile)))
	refused(o, "restore the seal key")
	_, err = s.exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
	must(t, err)
	refused(o, "upgrade plangate")
}

func TestLease(t *testing.T) {
	s, ctx := open(t, options(t)), t.Context()
	ours, theirs := Lease{"prod", "a"}, Lease{"prod", "b"}
	if taken, err := s.Take(ctx, ours); !taken || err != nil {
		t.Fatalf("a free lease was not taken: %v", err)
	}
	_, err := s.exec(ctx, `UPDATE leases SET expires_at = 0`)
	must(t, err)
	if taken, err := s.Take(ctx, theirs); taken || err != nil {
		t.Fatalf("a lapsed lease was taken before anyone recovered it: %v", err)
	}
	if lapsed, err := s.Lapsed(ctx); err != nil || len(lapsed) != 1 || lapsed[0] != ours {
		t.Fatalf("lapsed = %v, %v", lapsed, err)
	}
	must(t, s.Update(ctx, func(tx *Tx) error {
		wanted, err := tx.Release(ctx, ours)
		if !wanted {
			t.Error("the request made meanwhile was lost")
		}
		return err
	}))
	if err := s.Renew(ctx, ours); !errors.Is(err, ErrLeaseLost) {
		t.Errorf("renewing a released lease: %v", err)
	}
}

func TestAJobCommitsWithItsTransaction(t *testing.T) {
	s := open(t, options(t))
	ctx, stop := context.WithCancel(t.Context())
	undone := errors.New("undone")
	if err := s.Update(ctx, func(tx *Tx) error {
		must(t, tx.Enqueue(ctx, ClickJob{Click: policy.Click{Reason: "rolled back"}}))
		return undone
	}); !errors.Is(err, undone) {
		t.Fatal(err)
	}
	must(t, s.Enqueue(ctx, ClickJob{Click: policy.Click{Reason: "committed"}}))
	workers := s.Workers(WorkerOptions{Control: true})
	var ran []string
	Handle(workers, func(_ context.Context, job ClickJob) error {
		ran = append(ran, job.Click.Reason)
		stop()
		return nil
	})
	must(t, workers.Run(ctx))
	if len(ran) != 1 || ran[0] != "committed" {
		t.Errorf("ran %v", ran)
	}
}
