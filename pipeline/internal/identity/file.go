package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// FileName is the same in every job, because a saved plan or a credential file may hold the path.
const FileName = "identity.jwt"

const renewal = time.Minute

// tokenFile is the token in one job's folder.
type tokenFile struct {
	sign   func(context.Context) (string, error)
	folder *os.Root // stays that job's, even when another folder is made at its path
}

// Keep writes a token into folder, and renews it until ctx ends. failed is told of each renewal that fails.
func Keep(ctx context.Context, folder string, sign func(context.Context) (string, error), failed func(error)) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	f := tokenFile{sign: sign, folder: root}
	if err := f.renew(ctx); err != nil {
		return errors.Join(err, root.Close())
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
	return nil
}

// renew never opens the file by its name, where a tool may have put a link, and no reader sees half a token.
func (f tokenFile) renew(ctx context.Context) error {
	token, err := f.sign(ctx)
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
func (f tokenFile) giveToOwner(file *os.File) error {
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
