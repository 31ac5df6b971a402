package terraform

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/cache"
)

// storedProviders are by address.
type storedProviders map[string]cache.Package

// packagePath is where the engine keeps a provider, in its plugin cache and in .terraform/providers.
func packagePath(p cache.Provider) string {
	return filepath.Join(p.Address, p.Version, runtime.GOOS+"_"+runtime.GOARCH)
}

// findStored returns those of the providers that the store has.
func (r Root) findStored(locked lockedProviders) storedProviders {
	stored := storedProviders{}
	for address, provider := range locked {
		if r.Cache == nil || !wellNamed(provider) {
			continue
		}
		if found, ok := r.Cache.Find(provider); ok {
			stored[address] = found
		}
	}
	return stored
}

var providerName = regexp.MustCompile(`^(\w[\w.:+-]*/){3}\w[\w.+-]*$`)

// wellNamed is false for an address or a version that could lead a path astray. The engine refuses those.
func wellNamed(p cache.Provider) bool { return providerName.MatchString(p.Address + "/" + p.Version) }

// installProviders runs an init, which downloads only the providers that the store lacks, and then stores those.
func (r Root) installProviders(initialise func() error) error {
	if r.Cache == nil {
		return initialise()
	}
	before, err := r.readLockFile()
	if err != nil {
		return err
	}
	stored := r.findStored(before)
	withdraw, err := r.offer(before, stored)
	if err != nil {
		return &Error{Step: "init", Err: err}
	}
	downloads := len(before) == 0 || len(stored) < len(before)
	genuine := downloads && (r.RunsCodeAtInit == nil || !r.RunsCodeAtInit())
	initErr := initialise()
	if err := withdraw(); initErr != nil {
		return initErr
	} else if err != nil {
		return &Error{Step: "init", Err: err}
	}
	locked, err := r.readLockFile()
	if err != nil {
		return err
	}
	for address, provider := range locked {
		found, had := stored[address]
		if had && slices.Contains(provider.Hashes, found.Hash) {
			continue
		}
		delete(stored, address)
		if added, ok := r.storeInstalled(provider); ok {
			stored[address] = added
			r.vouch(before[address], provider.Version, added)
			if genuine {
				r.Cache.Share(added)
			}
		}
	}
	return r.useStored(locked, stored)
}

// storeInstalled stores nothing for a root that brings packages of its own, which the engine prefers to the registry's.
// A unit's may have come with its source, which has yet to be screened.
func (r Root) storeInstalled(p cache.Provider) (cache.Package, bool) {
	if _, err := os.Lstat(filepath.Join(r.WorkDir(), "terraform.d", "plugins")); err == nil {
		return cache.Package{}, false
	}
	folder, err := filepath.EvalSymlinks(filepath.Join(r.WorkDir(), dataDir, "providers", packagePath(p)))
	if err != nil || !wellNamed(p) || r.Runner.Sandbox.Owning(r.Plugins).Hiding(folder) != "" {
		return cache.Package{}, false
	}
	return r.Cache.Add(p, folder)
}

// vouch spares later jobs the download for a lock file that lacks this platform's hash.
// Not so in a unit, where a hook could have swapped the package and the lock file after the engine's check.
func (r Root) vouch(committed cache.Provider, version string, accepted cache.Package) {
	if !r.IsUnit() && committed.Version == version && len(committed.Hashes) > 0 && !slices.Contains(committed.Hashes, accepted.Hash) {
		r.Cache.Vouch(committed, accepted)
	}
}

// useStored links the root to the store, and gives back the packages that it used before.
func (r Root) useStored(locked lockedProviders, stored storedProviders) error {
	if r.Cache == nil {
		return nil
	}
	var used []cache.Package
	for address, provider := range locked {
		found, ok := stored[address]
		if !ok {
			continue
		}
		used = append(used, found)
		err := r.inCheckout(filepath.Join(dataDir, "providers", packagePath(provider)), func(checkout *os.Root, path string) error {
			return link(checkout, path, found.Folder)
		})
		if err != nil {
			return &Error{Step: "init", Err: err}
		}
	}
	r.Cache.KeepOnly(used)
	if len(used) == len(locked) {
		_ = r.emptyPlugins() // or else the downloads go with the job's folder
	}
	return nil
}

func (r Root) emptyPlugins() error {
	return errors.Join(os.RemoveAll(r.Plugins), os.MkdirAll(r.Plugins, 0o700))
}

func link(root *os.Root, path, target string) error {
	if err := errors.Join(root.RemoveAll(path), root.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return err
	}
	return root.Symlink(target, path)
}

// readingStored returns a root whose engine takes the stored providers straight from the store, which has verified them.
// Otherwise each command reads them all again for their hashes. It is for queries: a plan and an apply do read them.
func (r Root) readingStored() (_ Root, done func(), err error) {
	done = func() {}
	locked, lockErr := r.readLockFile()
	backend, backendErr := r.chosenBackend()
	stored := r.findStored(locked)
	// These settings take the place of the user's, which may hold a backend's token, or overrides of their own.
	if lockErr != nil || backendErr != nil || len(stored) == 0 ||
		backend.canRunRemotely() || strings.Contains(r.cliConfigText(), "dev_overrides") {
		return r, done, nil //nolint:nilerr // the engine reports what is wrong with its files
	}
	settings := "provider_installation {\n  dev_overrides {\n"
	for address, found := range stored {
		settings += fmt.Sprintf("    %q = %q\n", address, found.Folder)
	}
	file, err := os.CreateTemp(r.Scratch, "*.tfrc")
	if err != nil {
		return r, done, err
	}
	r.cliConfig = file.Name()
	_, err = file.WriteString(settings + "  }\n}\n")
	return r, func() { _ = os.Remove(file.Name()) }, errors.Join(err, file.Close())
}
