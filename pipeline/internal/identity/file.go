package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"sync"
	"syscall"
	"time"
)

// FileName is the same in every job, because a saved plan or a credential file may hold the path.
const FileName = "identity.jwt"

const renewal = time.Minute

// File keeps a valid token in one job's folder.
type File struct {
	sign   func(context.Context, Claims) (string, error)
	folder *os.Root // stays that job's, even when a later job has a folder at its path

	mu     sync.Mutex
	claims Claims
}

// Keep writes a token into folder, and renews it until ctx ends. failed is told of each renewal that fails.
func Keep(ctx context.Context, folder string, c Claims, sign func(context.Context, Claims) (string, error), failed func(error)) (*File, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	f := &File{sign: sign, folder: root}
	if err := f.Replace(ctx, c); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	go func() {
		defer root.Close()
		for ticks := time.Tick(renewal); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if err := f.renew(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, fs.ErrNotExist) {
				failed(err)
			}
		}
	}()
	return f, nil
}

// Replace makes this token, and those that follow, say something else.
func (f *File) Replace(ctx context.Context, c Claims) error {
	f.mu.Lock()
	f.claims = c
	f.mu.Unlock()
	return f.renew(ctx)
}

// renew never opens the file by its name, where a tool may have put a link, and no reader sees half a token.
func (f *File) renew(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	token, err := f.sign(ctx, f.claims)
	if err != nil {
		return err
	}
	draft := FileName + "." + rand.Text()
	file, err := f.folder.OpenFile(draft, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(token)
	err = errors.Join(err, f.giveToOwner(file), file.Close())
	if err == nil {
		err = f.folder.Rename(draft, FileName)
	}
	if err != nil {
		return errors.Join(err, f.folder.Remove(draft))
	}
	return nil
}

// giveToOwner is for run_as, whose user has the folder while a tool runs.
func (f *File) giveToOwner(file *os.File) error {
	info, err := f.folder.Stat(".")
	if err != nil {
		return err
	}
	owner, _ := info.Sys().(*syscall.Stat_t) // on Unix it is nothing else
	if int(owner.Uid) == os.Geteuid() {
		return nil
	}
	return file.Chown(int(owner.Uid), int(owner.Gid))
}
