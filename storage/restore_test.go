package storage

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func takeRestored(t *testing.T, s *Store) (restored bool) {
	t.Helper()
	must(t, s.Update(t.Context(), func(tx *Tx) (err error) {
		restored, err = tx.Restored(t.Context())
		return err
	}))
	return restored
}

// wantRestored starts a worker, then a serving node, and then that again.
func wantRestored(t *testing.T, o Options, want bool) {
	t.Helper()
	for i, want := range []bool{want, want, false} {
		s := open(t, o)
		if restoring, err := s.Restoring(t.Context()); err != nil || restoring != want {
			t.Errorf("start %d: Restoring = %v, %v", i, restoring, err)
		}
		if clicks, err := column[int](t.Context(), s.reader, `SELECT 1 FROM river_job WHERE kind = 'click'`); err != nil || want && len(clicks) > 0 {
			t.Errorf("start %d: %d clicks are left, %v", i, len(clicks), err)
		}
		if i > 0 && takeRestored(t, s) != want {
			t.Errorf("start %d: Restored is not %v", i, want)
		}
		must(t, s.Close())
	}
}

// withAClick is served, with a click that waits its turn.
func withAClick(t *testing.T, o Options) {
	served(t, o)
	s := open(t, o)
	must(t, s.Enqueue(t.Context(), ClickJob{ID: "click"}))
	must(t, s.Close())
}

func asFirstRelease(t *testing.T, o Options) {
	s := open(t, o)
	execute(t, s, `DELETE FROM facts WHERE name = '`+identityFact+`'`)
	must(t, s.Close())
	must(t, os.Remove(filepath.Join(o.Dir, checkpointFile)))
}

func shell(t *testing.T, dir, script string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PATH="+filepath.Join(testtools.Root(), ".tools", "postgresql", "bin")+":"+os.Getenv("PATH"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func TestACopyOfSQLiteIsFoundOut(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]bool{
		`true`:                                     false,
		`chmod -R g+r data; touch data/*`:          false,
		`mv data away; mv away data`:               false,
		`cp copy/plangate.db data/`:                true,
		`rm data/*; cp copy/*.db copy/*.key data/`: true,
		`cp -pR copy/. data/`:                      true,
		`rm -r data; cp -pR copy data`:             true,
		`rm -r data; mv copy data`:                 true,
	} {
		for _, upgraded := range []bool{false, true} {
			if upgraded && strings.HasPrefix(script, "rm -r") { // nothing tells a whole data_dir of the first release from its copy
				continue
			}
			t.Run(script, func(t *testing.T) {
				o := Options{Dir: filepath.Join(t.TempDir(), "data"), Log: emptySQLite(t).Log}
				if withAClick(t, o); upgraded {
					asFirstRelease(t, o)
				}
				shell(t, filepath.Dir(o.Dir), `cp -pR data copy`)
				wantRestored(t, o, false)
				served(t, o)
				shell(t, filepath.Dir(o.Dir), script)
				wantRestored(t, o, want)
			})
		}
	}
}

func testNoRestore(t *testing.T, o Options) {
	served(t, o)
	s := open(t, o)
	execute(t, s, `VACUUM`)
	if o.URL != "" {
		execute(t, s, `VACUUM FREEZE facts, events`)
		execute(t, s, `VACUUM FULL facts, events`)
		wantRestored(t, Options{Dir: t.TempDir(), URL: o.URL, SealKey: o.SealKey, Log: o.Log}, false)
	}
	wantRestored(t, o, false)
	must(t, s.Close())
	asFirstRelease(t, o)
	wantRestored(t, o, false)
}

func testLoadedDumps(t *testing.T, empty func(*testing.T) Options) {
	for name, script := range map[string]string{
		"clean":     `pg_dump -Fc -f dump "$1"; pg_restore --clean -d "$1" dump`,
		"data only": `pg_dump -Fc -f dump "$1"; psql "$1" -c 'TRUNCATE facts, river_job'; pg_restore --data-only -t facts -t river_job -d "$1" dump`,
	} {
		t.Run(name, func(t *testing.T) {
			o := empty(t)
			withAClick(t, o)
			shell(t, o.Dir, script, o.URL)
			wantRestored(t, Options{Dir: t.TempDir(), URL: o.URL, SealKey: o.SealKey, Log: o.Log}, true)
			wantRestored(t, o, false) // the node that comes second does not report it again
		})
	}
	t.Run("of the first release", func(t *testing.T) {
		o, elsewhere := empty(t), empty(t).URL
		withAClick(t, o)
		asFirstRelease(t, o)
		shell(t, o.Dir, `pg_dump "$1" | psql "$2"`, o.URL, elsewhere)
		o.URL = elsewhere
		wantRestored(t, o, true)
	})
	t.Run("on another timeline", func(t *testing.T) {
		o := empty(t)
		execute(t, open(t, o), `UPDATE facts SET value = concat(txid_current(), substring(value FROM ' .* '), '00000001') WHERE name = 'anchor'`)
		wantRestored(t, o, false)
		execute(t, open(t, o), `UPDATE facts SET value = concat(txid_current(), substring(value FROM ' .* '), '00000002') WHERE name = 'anchor'`)
		wantRestored(t, o, true)
	})
	t.Run("under a running node", func(t *testing.T) {
		o := empty(t)
		s, ctx := open(t, o), t.Context()
		shell(t, o.Dir, `pg_dump -Fc -f dump "$1"; pg_restore --clean -d "$1" dump`, o.URL)
		must(t, s.Update(ctx, func(tx *Tx) error {
			first, err := tx.FirstTime(ctx, "click")
			if first {
				t.Error("a click of the copy would be acted on")
			}
			return err
		}))
		if !takeRestored(t, s) {
			t.Error("the restore is not reported")
		}
	})
}

// testRolledBack is a snapshot of the database's disk, in which every row is as it was.
func testRolledBack(t *testing.T, o Options) {
	s := open(t, o)
	record(t, s, Event{Kind: Configured})
	must(t, checkpoint{Head: Head{ID: 2, Hash: "lost"}}.write(o.Dir))
	wantRestored(t, o, true)
}
