package terraform

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/cache"
)

// offer puts the stored providers into an empty plugin cache, where init finds them. Call withdraw after init.
//
// Init starts no provider, but reads each up to five times for its hash. So it gets empty placeholders, and a lock
// file with their hashes, and checks all else as ever. A unit gets the real ones, as a hook of its init may run them.
func (r Root) offer(locked lockedProviders, stored storedProviders) (withdraw func() error, err error) {
	if err := r.emptyPlugins(); err != nil {
		return nil, err
	}
	plugins, err := os.OpenRoot(r.Plugins)
	if err != nil {
		return nil, err
	}
	defer plugins.Close()
	forPlaceholders := map[string][]string{}
	forPackages := map[string][]string{}
	for address, found := range stored {
		provider := locked[address]
		if r.IsUnit() {
			if slices.Contains(provider.Hashes, found.Hash) { // or else init would try to download over it
				err = errors.Join(err, link(plugins, packagePath(provider), found.Folder))
			}
			continue
		}
		hash, makeErr := makePlaceholder(plugins, provider)
		err = errors.Join(err, makeErr)
		forPlaceholders[address] = []string{hash}
		forPackages[address] = append(slices.Clone(provider.Hashes), found.Hash)
	}
	if err != nil || len(forPlaceholders) == 0 {
		return func() error { return nil }, err
	}
	withdraw = func() error {
		return r.inCheckout(lockFile, func(checkout *os.Root, path string) error { return putBackLockFile(checkout, path, forPackages) })
	}
	return withdraw, r.inCheckout(lockFile, func(checkout *os.Root, path string) error {
		return swapLockFile(checkout, path, forPlaceholders)
	})
}

func makePlaceholder(plugins *os.Root, p cache.Provider) (hash string, err error) {
	folder := packagePath(p)
	if err := plugins.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	if err := plugins.WriteFile(filepath.Join(folder, "terraform-provider-"+filepath.Base(p.Address)), nil, 0o700); err != nil {
		return "", err
	}
	return cache.Hash(os.DirFS(filepath.Join(plugins.Name(), folder)))
}

// setAside ends the name of the real lock file while init runs. It is moved, since it may be a link, and has its time.
const setAside = ".real"

func swapLockFile(checkout *os.Root, path string, hashes map[string][]string) error {
	text, err := checkout.ReadFile(path)
	if err != nil {
		return err
	}
	if err := checkout.Rename(path, path+setAside); err != nil {
		return err
	}
	return checkout.WriteFile(path, withHashes(text, hashes), 0o644)
}

// putBackLockFile keeps what else init has changed.
func putBackLockFile(checkout *os.Root, path string, hashes map[string][]string) error {
	text, err := checkout.ReadFile(path)
	if err := errors.Join(err, checkout.Rename(path+setAside, path)); err != nil {
		return err
	}
	text = withHashes(text, hashes)
	if before, err := checkout.ReadFile(path); err != nil || bytes.Equal(before, text) {
		return err
	}
	if err := checkout.Remove(path); err != nil {
		return err
	}
	return checkout.WriteFile(path, text, 0o644)
}

// withHashes returns a lock file in which these providers have these hashes, laid out as the engines do it.
func withHashes(text []byte, hashes map[string][]string) []byte {
	file, _ := tfconfig.Parse(lockFile, text) // its reader reports a mistake
	for _, block := range slices.Backward(file.OfKind("provider")) {
		wanted := hashes[strings.Join(block.Labels, "")]
		if wanted == nil || block.Argument("hashes") == nil {
			continue
		}
		list := []byte("[\n")
		for _, hash := range slices.Compact(slices.Sorted(slices.Values(wanted))) {
			list = fmt.Appendf(list, "    %q,\n", hash)
		}
		at := block.Argument("hashes").Range()
		text = slices.Concat(text[:at.Start.Byte], list, []byte("  ]"), text[at.End.Byte:])
	}
	return text
}
