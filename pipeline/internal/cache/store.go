package cache

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/plangate/plangate/pipeline/internal/workspace"
)

// store is the folder of providers. An entry is named after its content, and comes and goes by one rename,
// so nobody sees half of one. It stays for as long as it has a user.
type store string

// entry is a folder of the store.
type entry string

// loosePrefix starts the name of a folder on its way into the store or out of it.
const loosePrefix = ".loose-"

func (s store) entry(p Provider, hash string) entry {
	return entry(filepath.Join(string(s), digest(p.Address, p.Version, hash)))
}

func (s store) entries() (all []entry) {
	for _, path := range entriesOf(string(s)) {
		if !strings.HasPrefix(filepath.Base(path), ".") {
			all = append(all, entry(path))
		}
	}
	return all
}

func (s store) loose() entry { return entry(filepath.Join(string(s), loosePrefix+rand.Text())) }

func (e entry) files() string           { return filepath.Join(string(e), "package") }
func (e entry) users() string           { return filepath.Join(string(e), "users") }
func (e entry) genuineMark() string     { return filepath.Join(string(e), "genuine") }
func (e entry) usedBy(user string) bool { return exists(filepath.Join(e.users(), user)) }

func (e entry) addUser(user string) error {
	path := filepath.Join(e.users(), user)
	return errors.Join(os.WriteFile(path, nil, 0o600), touch(path))
}

// locked keeps out other jobs, and other nodes on this disk. Nothing slow is done meanwhile.
func (s store) locked(change func() error) error {
	lock, err := os.OpenFile(filepath.Join(string(s), ".lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }() // which unlocks it
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return change()
}

// borrow adds a user to an entry. One that no longer has its hash is removed instead.
func (s store) borrow(e entry, hash, user string) error {
	var judged fs.FileInfo
	err := s.locked(func() (err error) {
		if judged, err = os.Stat(string(e)); err != nil {
			return err
		}
		return e.addUser(user)
	})
	if err != nil {
		return err
	}
	if err = e.verify(hash); errors.Is(err, errDamaged) {
		return errors.Join(err, s.removeIf(e, func() (bool, error) {
			now, err := os.Stat(string(e))
			return err == nil && os.SameFile(judged, now), err // another job may have replaced it already
		}))
	}
	return err
}

// publish makes an entry from a copy of the files, since a tool may still be able to write the original.
func (s store) publish(e entry, hash string, files fs.FS, user string) error {
	fresh := s.loose()
	defer func() { _ = workspace.Remove(string(fresh)) }() // or else Tidy does
	if err := os.MkdirAll(fresh.users(), 0o700); err != nil {
		return err
	}
	// A run_as user may pass through, but not look around.
	if err := errors.Join(os.Chmod(string(s), 0o711), os.Chmod(string(fresh), 0o711), os.CopyFS(fresh.files(), files)); err != nil {
		return err
	}
	if err := fresh.verify(hash); err != nil {
		return err
	}
	return s.locked(func() error {
		if !exists(string(e)) { // or else another job was quicker
			if err := os.Rename(string(fresh), string(e)); err != nil {
				return err
			}
		}
		return e.addUser(user)
	})
}

// release takes from an entry the users whose files are chosen, and removes it if it then has none.
func (s store) release(e entry, chosen func(userFile string) bool) error {
	return s.removeIf(e, func() (unused bool, err error) {
		for _, user := range entriesOf(e.users()) {
			if chosen(user) {
				err = errors.Join(err, os.Remove(user))
			}
		}
		return len(entriesOf(e.users())) == 0, err
	})
}

func (s store) removeIf(e entry, unwanted func() (bool, error)) error {
	old := s.loose()
	err := s.locked(func() error {
		if remove, err := unwanted(); err != nil || !remove || !exists(string(e)) {
			return err
		}
		return os.Rename(string(e), string(old))
	})
	return errors.Join(err, workspace.Remove(string(old)))
}
