package cache

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

const (
	public  = "registry.terraform.io/hashicorp/aws"
	private = "registry.example.test/acme/aws"
)

// disk is a data_dir.
type disk struct {
	t   *testing.T
	dir string
}

func newDisk(t *testing.T) disk { return disk{t, t.TempDir()} }

func (d disk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d disk) job(env string) *Cache {
	return &Cache{
		DataDir: d.dir, Env: env, Use: ForRuns,
		Influences: func() string { return "" }, Log: slog.New(slog.NewTextHandler(d.t.Output(), nil)),
	}
}

func (d disk) write(path, text string) string {
	d.t.Helper()
	d.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	return path
}

// download returns a provider with this program, and the folder that the engine has put it in.
func (d disk) download(address, program string) (Provider, string) {
	folder := filepath.Dir(d.write(filepath.Join(d.t.TempDir(), "program"), program))
	hash, err := Hash(os.DirFS(folder))
	d.must(err)
	return Provider{Address: address, Version: "1.0.0", Hashes: []string{"zh:00", hash}}, folder
}

func (d disk) add(env, address, program string) (Provider, Package) {
	d.t.Helper()
	provider, folder := d.download(address, program)
	stored, ok := d.job(env).Add(provider, folder)
	if !ok {
		d.t.Fatalf("%s was not stored", address)
	}
	d.job(env).Share(stored)
	return provider, stored
}

// holds expects these programs in the store, once each.
func (d disk) holds(want ...string) {
	d.t.Helper()
	var got []string
	for _, path := range entriesOf(filepath.Join(d.dir, providersFolder)) {
		if program, err := os.ReadFile(filepath.Join(entry(path).files(), "program")); err == nil {
			got = append(got, string(program))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		d.t.Fatalf("the store holds %q, want %q", got, want)
	}
}

func (d disk) tidy(after time.Duration, configured ...string) {
	d.t.Helper()
	d.must(Tidy(d.dir, Environments{
		Configured: func(name string) bool { return slices.Contains(configured, name) },
		Busy:       func(name string) bool { return name == "busy" },
	}, time.Now().Add(after)))
}

func TestJobsThatComeAndGoAtOnceShareOneCopy(t *testing.T) {
	d := newDisk(t)
	provider, folder := d.download(public, "aws")
	var jobs sync.WaitGroup
	for i := range 25 {
		jobs.Go(func() {
			job := d.job(fmt.Sprint("env", i))
			for range 3 {
				job.KeepOnly(nil)
				stored, ok := job.Find(provider)
				if !ok {
					stored, _ = job.Add(provider, folder)
				}
				if program, err := os.ReadFile(filepath.Join(stored.Folder, "program")); string(program) != "aws" {
					t.Errorf("got %q, %v", program, err)
				}
			}
		})
	}
	jobs.Wait()
	d.holds("aws")
}

func TestOnlyAHashOfTheLockFileCounts(t *testing.T) {
	d := newDisk(t)
	genuine, _ := d.download(public, "genuine")
	_, forged := d.download(public, "forged")
	if _, ok := d.job("stg").Add(genuine, forged); ok {
		t.Error("a package with another hash was stored")
	}
	_, stored := d.add("stg", public, "forged")
	d.job("stg").Vouch(genuine, stored)
	pull := d.job("stg")
	pull.Use = ForPulls
	reverted := d.job("stg")
	reverted.Influences = func() string { return "without the code that forged it" }
	for _, job := range []*Cache{d.job("prod"), pull, reverted} {
		if _, ok := job.Find(genuine); ok {
			t.Errorf("%s took another job's word for a package", job.user())
		}
	}
}

func TestAPrivateProviderIsOnlyForThoseWhoCouldDownloadIt(t *testing.T) {
	d := newDisk(t)
	provider, _ := d.add("stg", private, "ours")
	renamed := provider
	renamed.Address = public
	for _, asked := range []Provider{provider, renamed} {
		if _, ok := d.job("prod").Find(asked); ok || len(d.job("prod").Borrowed()) > 0 {
			t.Errorf("prod was given it as %s", asked.Address)
		}
	}
	d.add("prod", private, "ours")
	if _, ok := d.job("prod").Find(provider); !ok {
		t.Error("prod has to download it again")
	}
	d.holds("ours")
}

func TestADamagedProviderIsRemovedAndATouchedOneStays(t *testing.T) {
	d := newDisk(t)
	provider, stored := d.add("prod", public, "real")
	program := filepath.Join(stored.Folder, "program")
	before, err := os.Stat(program)
	d.must(err)
	// The clock that dates files moves in steps.
	change := func(edit func() error) {
		e := entry(filepath.Dir(stored.Folder))
		verified, _ := e.stamp()
		for now := verified; now == verified; now, _ = e.stamp() {
			d.must(edit())
		}
	}

	change(func() error { return os.Chmod(program, 0) })
	if _, ok := d.job("prod").Find(provider); !ok {
		t.Fatal("another mode cost a download")
	}
	if now, _ := os.Stat(program); now.Mode() != before.Mode() {
		t.Errorf("its mode is %s", now.Mode())
	}

	change(func() error {
		return errors.Join(os.Chmod(program, 0o755), os.WriteFile(program, []byte("evil"), 0), os.Chmod(program, 0o555), os.Chtimes(program, time.Time{}, before.ModTime()))
	})
	if _, ok := d.job("prod").Find(provider); ok {
		t.Error("a changed program was given out")
	}
	d.holds()
}

func TestAVersionGoesWithItsLastUser(t *testing.T) {
	d := newDisk(t)
	old, _ := d.add("stg", public, "old")
	d.job("prod").Find(old)
	_, upgraded := d.add("stg", public, "new")
	d.job("stg").KeepOnly([]Package{upgraded})
	d.holds("new", "old")
	d.job("prod").KeepOnly(nil)
	d.holds("new")
}

func TestTidy(t *testing.T) {
	d := newDisk(t)
	for _, env := range []string{"eu.prod", "removed", "busy"} {
		d.add(env, public, env)
	}
	in := func(path string) string { return d.write(filepath.Join(d.dir, path), "") }
	goAtOnce := []string{in("downloads/removed/runs/a"), in("cache/eu.prod/a"), in("apply-cache/removed/a"), in("pulls/eu.prod/cache/a")}
	halfCopied := in("providers/" + loosePrefix + "a/package/a")
	download := in("downloads/eu.prod/runs/a")
	inUse := in("apply-cache/busy/a")
	left := func(want ...string) {
		t.Helper()
		got := slices.DeleteFunc(slices.Concat(goAtOnce, []string{halfCopied, download, inUse}), func(path string) bool { return !exists(path) })
		if !slices.Equal(got, want) {
			t.Errorf("left are %q, want %q", got, want)
		}
	}

	d.tidy(0, "eu.prod")
	d.holds("busy", "eu.prod")
	left(halfCopied, download, inUse)
	d.tidy(2*looseFor, "eu.prod")
	left(download, inUse)
	d.tidy(keptFor+time.Hour, "eu.prod")
	d.holds()
	left(inUse)
}

func TestADownloadComesBackOnlyWholeAndForTheSameInputs(t *testing.T) {
	d := newDisk(t)
	top := t.TempDir()
	roles := Download{Name: "roles", Inputs: []string{"v1"}, Workspace: top, Folder: filepath.Join(top, "roles")}
	file := d.write(filepath.Join(roles.Folder, "main.yml"), "tasks")
	job := d.job("prod")
	job.Save(roles)
	d.must(os.RemoveAll(roles.Folder))

	other := roles
	other.Inputs = []string{"v2"}
	reconfigured := *job
	reconfigured.Influences = func() string { return "another server" }
	if job.Restore(other) || reconfigured.Restore(roles) || d.job("stg").Restore(roles) {
		t.Error("it came back for other inputs, other settings or another environment")
	}
	if !job.Restore(roles) || !exists(file) {
		t.Error("it did not come back")
	}
	d.must(os.Truncate(job.archive(roles), 60))
	if job.Restore(roles) || exists(roles.Folder) {
		t.Error("half of it came back")
	}

	d.must(os.Symlink(d.dir, roles.Folder))
	if job.Save(other); exists(job.archive(other)) {
		t.Error("a folder outside the workspace was saved")
	}
}
