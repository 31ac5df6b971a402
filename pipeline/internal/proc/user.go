package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// User is another account for programs to run as.
type User struct {
	Name, Home string
	credential syscall.Credential
}

// LookupUser finds an account, and makes sure that this process can run programs as it.
func LookupUser(name string) (*User, error) {
	account, err := user.Lookup(name)
	if err != nil {
		return nil, fmt.Errorf("there is no user %q on this machine: create one, with a home folder of its own", name)
	}
	groups, _ := account.GroupIds() // with none, it has its own group alone
	u := &User{Name: name, Home: account.HomeDir, credential: syscall.Credential{Uid: number(account.Uid), Gid: number(account.Gid)}}
	for _, group := range groups {
		u.credential.Groups = append(u.credential.Groups, number(group))
	}
	switch uid := int(u.credential.Uid); {
	case uid == 0 || uid == os.Geteuid():
		return nil, fmt.Errorf("%s can read all that plangate can: name a user with no privileges", name)
	case os.Geteuid() != 0:
		return nil, fmt.Errorf("only root can run programs as %s: start plangate as root, or remove run_as", name)
	}
	return u, nil
}

func number(id string) uint32 {
	n, _ := strconv.ParseUint(id, 10, 32) // on Unix, always a number
	return uint32(n)
}

// Environ is what has to differ from the inherited environment. Our SSH agent is not theirs to use.
func (u *User) Environ() []string {
	return []string{"HOME=" + u.Home, "USER=" + u.Name, "LOGNAME=" + u.Name, "SSH_AUTH_SOCK="}
}

// give hands over a folder and all in it. It follows no link, and does not mind files that come and go meanwhile.
func (u *User) give(folder string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return unlessGone(err)
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			err = root.Lchown(path, int(u.credential.Uid), int(u.credential.Gid))
		}
		return unlessGone(err)
	})
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
