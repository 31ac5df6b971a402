package storage

import (
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
)

func emptySQLite(t *testing.T) Options {
	return Options{Dir: filepath.Join(t.TempDir(), "data dir?#"), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	runEach(t, suite, emptySQLite)
	runEach(t, map[string]func(*testing.T, Options){
		"there is one node":           testOneNode,
		"a backup can be restored":    testBackup,
		"a backup overwrites nothing": testBackupRefusals,
	}, emptySQLite)
}

func testOneNode(t *testing.T, o Options) {
	first, second, ctx := open(t, o), open(t, o), t.Context()
	must(t, first.Join(ctx, Node{ID: "first"}))
	lease := Lease{"prod", "first"}
	_, err := first.AcquireLease(ctx, lease)
	must(t, err)
	wantError(t, second.Join(ctx, Node{ID: "second"}), "another plangate is running on "+o.Dir)
	if lapsed, err := first.ExpiredLeases(ctx); err != nil || len(lapsed) != 0 {
		t.Fatalf("a process that was refused left lapsed = %v, %v", lapsed, err)
	}

	orphan := exec.CommandContext(ctx, "sleep", "600")
	must(t, orphan.Start())
	t.Cleanup(func() { _ = orphan.Wait() })
	// As when a process is killed: its files are closed, and nothing is unlocked first.
	engine := first.engine.(*sqlite)
	must(t, engine.claim.Close())
	engine.claim = nil

	// A child of another test may hold the file for the moment between its fork and its exec.
	eventually(t, func() bool { return second.Join(ctx, Node{ID: "second", Rules: "changed"}) == nil })
	wantNodes(t, second, "second")
	if lapsed, err := second.ExpiredLeases(ctx); err != nil || len(lapsed) != 1 || lapsed[0] != lease {
		t.Errorf("lapsed = %v, %v; want the dead process's lease at once", lapsed, err)
	}
	must(t, second.Close())
	must(t, open(t, o).Join(ctx, Node{ID: "third"}))
}

func testBackup(t *testing.T, o Options) {
	o.SealKey = newKey(t)
	running, ctx := open(t, o), t.Context()
	fill(t, running)
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for i := 0; i < 50 && err == nil; i++ {
			err = running.Update(ctx, func(tx *Tx) error {
				_, err := tx.Record(ctx, Event{Kind: Announced})
				return err
			})
		}
		return err
	})
	restored := Options{Dir: t.TempDir(), Log: o.Log}
	path := filepath.Join(restored.Dir, databaseFile)
	must(t, open(t, Options{Dir: o.Dir, Log: o.Log, Existing: true}).Backup(ctx, path))
	must(t, writer.Wait())
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v, %v; want mode 0600", info, err)
	}

	_, err := Open(ctx, restored)
	wantError(t, err, "restore the seal key")
	restored.SealKey = o.SealKey
	wantWhole(t, open(t, restored))
}

func testBackupRefusals(t *testing.T, o Options) {
	s, dir := open(t, o), t.TempDir()
	precious, link := filepath.Join(dir, "precious"), filepath.Join(dir, "link")
	must(t, os.WriteFile(precious, []byte("kept"), 0o600))
	must(t, os.Symlink(filepath.Join(dir, "nowhere"), link))
	for _, path := range []string{precious, link, dir, filepath.Join(o.Dir, databaseFile)} {
		wantError(t, s.Backup(t.Context(), path), path, "never overwrites")
	}
	if text, err := os.ReadFile(precious); err != nil || string(text) != "kept" {
		t.Errorf("the file now has %q, %v", text, err)
	}
	wantError(t, s.Backup(t.Context(), filepath.Join(dir, "missing", "backup.db")), "cannot create the backup")
}
