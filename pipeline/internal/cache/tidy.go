package cache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/pipeline/internal/workspace"
)

const (
	// keptFor is how long a download outlasts the last job that used it.
	keptFor = 30 * 24 * time.Hour
	// looseFor is far longer than a copy takes, so what is older was left by a crash.
	looseFor = time.Hour
)

// Environments is what Tidy has to know of them, by name.
type Environments struct {
	Configured func(name string) bool
	Busy       func(name string) bool // a job has its folder, on this node or another
}

// Tidy removes what only removed environments have used, and what nobody has used for a long time.
func Tidy(dataDir string, envs Environments, now time.Time) (err error) {
	gone := func(env string) bool { return !envs.Configured(env) && !envs.Busy(env) }
	older := func(path string, age time.Duration) bool {
		info, err := os.Lstat(path)
		return err == nil && now.Sub(info.ModTime()) > age
	}
	removeIf := func(unwanted bool, path string) {
		if unwanted {
			err = errors.Join(err, workspace.Remove(path))
		}
	}

	providers := store(filepath.Join(dataDir, providersFolder))
	for _, e := range providers.entries() {
		err = errors.Join(err, providers.release(e, func(user string) bool {
			return gone(strings.TrimSuffix(filepath.Base(user), filepath.Ext(user))) || older(user, keptFor)
		}))
	}
	for _, path := range entriesOf(string(providers)) {
		removeIf(strings.HasPrefix(filepath.Base(path), loosePrefix) && older(path, looseFor), path)
	}
	for _, env := range entriesOf(filepath.Join(dataDir, downloadsFolder)) {
		removeIf(gone(filepath.Base(env)), env)
		for _, use := range entriesOf(env) {
			for _, file := range entriesOf(use) {
				removeIf(older(file, keptFor), file)
			}
		}
	}
	for path, env := range ownProviders(dataDir) {
		removeIf(!envs.Busy(env), path)
	}
	return err
}

// ownProviders finds the folders in which earlier releases kept providers, with the environment of each.
func ownProviders(dataDir string) map[string]string {
	found := map[string]string{}
	for _, path := range slices.Concat(entriesOf(filepath.Join(dataDir, "cache")), entriesOf(filepath.Join(dataDir, "apply-cache"))) {
		found[path] = filepath.Base(path)
	}
	for _, path := range entriesOf(filepath.Join(dataDir, "pulls")) {
		found[filepath.Join(path, "cache")] = filepath.Base(path)
	}
	return found
}
