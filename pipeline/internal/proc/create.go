package proc

import (
	"context"
	"os"
	"path/filepath"
)

// Create makes a missing folder, and missing empty files in it, where the sandbox would not let a program make them.
// It acts as the Runner's user, so it makes nothing that this user could not.
func (r Runner) Create(ctx context.Context, folder string, names ...string) error {
	missing := false
	for _, name := range append([]string{"."}, names...) {
		_, err := os.Lstat(filepath.Join(folder, name))
		missing = missing || err != nil
	}
	if !missing {
		return nil
	}
	const script = `mkdir -p "$0" && cd "$0" && for name; do [ -e "$name" ] || [ -L "$name" ] || : >> "$name"; done`
	unconfined := Runner{Env: []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}, User: r.User}
	return unconfined.Run(ctx, Command{Path: "/bin/sh", Args: append([]string{"-c", script, folder}, names...), Dir: "/"})
}
