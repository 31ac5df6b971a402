package doctor

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"

	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/storage"
)

// The modes of access(2), which judges without writing.
const (
	mayEnter = 1 << iota
	mayWrite
	mayRead
)

func (d *diagnosis) checkDataDir() {
	const fix = "give it to the user that plangate runs as, or change data_dir"
	dir := d.config.DataDir
	note := d.About(checkup.Storage, "")
	nearest := dir
	info, err := os.Stat(nearest)
	for ; errors.Is(err, fs.ErrNotExist); info, err = os.Stat(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	} else if err == nil {
		err = syscall.Access(nearest, mayWrite|mayEnter)
	}
	switch {
	case err != nil && nearest != dir:
		note.Fail("data_dir %s cannot be made (%v): make it, and %s", dir, err, fix)
	case err != nil:
		note.Fail("data_dir %s cannot be written (%v): %s", dir, err, fix)
	case nearest != dir:
		note.Pass("data_dir %s will be made at the first start", dir)
	default:
		// One start as root leaves files that the usual user cannot open.
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			neverWritten := entry.Name() == "seal.key" || entry.Name() == "lost+found"
			if err := syscall.Access(path, mayRead|mayWrite); errors.Is(err, fs.ErrPermission) && !neverWritten {
				note.Fail("%s cannot be written (%v): %s", path, err, fix)
				return
			}
		}
		note.Pass("data_dir %s can be written", dir)
	}
}

func (d *diagnosis) checkDatabase(ctx context.Context) {
	d.progress("Checking the database")
	ctx, cancel := context.WithTimeout(ctx, checkup.Patience)
	defer cancel()
	note := d.About(checkup.Storage, "")
	shared := d.secrets.DatabaseURL != ""
	readable := func(name string) bool { return syscall.Access(filepath.Join(d.config.DataDir, name), mayRead) == nil }
	o := storage.Options{
		Dir:      d.config.DataDir,
		URL:      string(d.secrets.DatabaseURL),
		SealKey:  string(d.secrets.SealKey),
		Existing: true,
		Log:      slog.New(slog.DiscardHandler),
	}
	if !shared {
		if err := storage.CheckSQLite(ctx, o); errors.Is(err, storage.ErrLost) {
			note.Fail("%s", d.words(err))
			return
		}
		o.Dir = d.scratch // SQLite writes beside a database even to read it, so only the key's form is judged
	}
	store, err := storage.Open(ctx, o)
	if err == nil {
		err = store.Close()
	}
	if err != nil && !errors.Is(err, storage.ErrUnprepared) {
		note.Fail("%s", d.words(err))
		return
	}
	switch keyless := o.SealKey == "" && !readable("seal.key"); {
	case shared && keyless:
		note.Fail("PostgreSQL answers, but every node needs the same seal key: set PLANGATE_SEAL_KEY to it, or make the first with age-keygen")
	case shared && err != nil:
		note.Pass("PostgreSQL answers, and the next start will bring its tables up to date")
	case shared:
		note.Pass("PostgreSQL answers, and the seal key is the one for it")
	case readable("plangate.db") && keyless:
		note.Fail("data_dir has a database, and no seal.key that can be read: restore it, or set PLANGATE_SEAL_KEY to it")
	case readable("plangate.db"):
		note.Pass("the SQLite database and a seal key are there")
	}
}
