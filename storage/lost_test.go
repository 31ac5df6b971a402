package storage

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// served is a store that has been started, used and stopped.
func served(t *testing.T, o Options) {
	t.Helper()
	s := open(t, o)
	must(t, s.Join(t.Context(), Node{ID: "node"}))
	record(t, s, Event{Kind: Configured})
	record(t, s, Event{Kind: Moved, Run: 1})
	must(t, s.Close())
}

func wantLost(t *testing.T, o Options) {
	t.Helper()
	for _, o.Existing = range []bool{true, false, false} { // a refusal leaves nothing that lets the next try through
		_, err := Open(t.Context(), o)
		if wantError(t, err, "To restore it", "To start afresh"); !errors.Is(err, ErrLost) {
			t.Errorf("%v is not ErrLost", err)
		}
	}
}

func TestALostDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	cutTo := func(size func(int64) int64) func(*testing.T, Options, string) {
		return func(t *testing.T, _ Options, path string) {
			info, err := os.Stat(path)
			must(t, err)
			must(t, os.Truncate(path, size(info.Size())))
		}
	}
	emptiedBy := func(statement string) func(*testing.T, Options, string) {
		return func(t *testing.T, o Options, _ string) {
			s := open(t, o)
			execute(t, s, statement)
			must(t, s.Close())
		}
	}
	for name, lose := range map[string]func(*testing.T, Options, string){
		"deleted":        func(t *testing.T, _ Options, path string) { must(t, os.Remove(path)) },
		"cut to nothing": cutTo(func(int64) int64 { return 0 }),
		"cut to a byte":  cutTo(func(int64) int64 { return 1 }),
		"cut to a page":  cutTo(func(int64) int64 { return 4096 }),
		"cut by a byte":  cutTo(func(size int64) int64 { return size - 1 }),
		"zeroed":         func(t *testing.T, _ Options, path string) { must(t, os.WriteFile(path, make([]byte, 8192), 0o600)) },
		"no rows":        emptiedBy(`DELETE FROM facts`),
		"no tables":      emptiedBy(`DROP TABLE facts`),
	} {
		t.Run(name, func(t *testing.T) {
			for _, key := range []string{"", newKey(t)} {
				o := emptySQLite(t)
				o.SealKey = key
				served(t, o)
				lose(t, o, filepath.Join(o.Dir, databaseFile))
				wantLost(t, o)
				must(t, os.Remove(filepath.Join(o.Dir, checkpointFile))) // as the first release left it
				wantLost(t, o)
			}
		})
	}
}

func TestAnEmptyFileBesideAKeyIsRefused(t *testing.T) {
	t.Parallel()
	o := Options{Dir: t.TempDir(), Log: emptySQLite(t).Log}
	must(t, os.WriteFile(filepath.Join(o.Dir, keyFile), []byte(newKey(t)), 0o600))
	must(t, os.WriteFile(filepath.Join(o.Dir, databaseFile), nil, 0o600))
	wantLost(t, o)
}

func TestAFirstStartGoesOnAfterACrash(t *testing.T) {
	t.Parallel()
	for _, crashed := range []bool{false, true} {
		o := Options{Dir: t.TempDir(), Log: emptySQLite(t).Log}
		must(t, os.WriteFile(filepath.Join(o.Dir, keyFile), []byte(newKey(t)), 0o600))
		if crashed {
			must(t, prepare(filepath.Join(o.Dir, databaseFile), false))
		}
		wantRestored(t, o, false)
	}
}

func testEmptyPostgres(t *testing.T, o Options, empty string) {
	served(t, o)
	o.URL = empty
	wantLost(t, o)
	o.URL = "" // as when the variable is forgotten
	wantLost(t, o)
	o.URL, o.Dir = empty, t.TempDir()
	wantRestored(t, o, false)
}
