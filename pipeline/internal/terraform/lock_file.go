package terraform

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/plangate/plangate/internal/tfconfig"
)

// lockedProvider is an entry of the lock file.
type lockedProvider struct {
	version string
	hashed  bool
}

// lockedProviders are by address. They are nil without a lock file.
type lockedProviders map[string]lockedProvider

func (r Root) readLockFile() (lockedProviders, error) {
	var text []byte
	err := r.inCheckout(lockFile, func(checkout *os.Root, path string) (err error) {
		text, err = checkout.ReadFile(path)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, &Error{Step: "init", Err: err}
	}
	file, err := tfconfig.Parse(lockFile, text)
	if err != nil {
		return nil, &Error{Step: "init", Detail: err.Error(), Err: err}
	}
	providers := lockedProviders{}
	for _, block := range file.OfKind("provider") {
		var entry lockedProvider
		entry.version, _ = block.Text("version")
		if list := block.Argument("hashes"); list != nil {
			hashes, _ := list.Value(nil)
			entry.hashed = hashes.IsKnown() && hashes.CanIterateElements() && hashes.LengthInt() > 0
		}
		providers[block.Address()] = entry
	}
	return providers, nil
}

// vouch reports whether there is a lock file, with a hash for each of its providers.
func (providers lockedProviders) vouch() bool {
	for _, entry := range providers {
		if !entry.hashed {
			return false
		}
	}
	return providers != nil
}

// checkLockFileKept lets init add hashes, which it does only for a package that matches a recorded one.
// With -lockfile=readonly it could not, and a file made on another platform would fail the next command.
func (r Root) checkLockFileKept(committed lockedProviders) error {
	if committed == nil {
		return nil
	}
	now, err := r.readLockFile()
	if err != nil {
		return err
	}
	all := maps.Clone(committed)
	maps.Copy(all, now)
	for _, address := range slices.Sorted(maps.Keys(all)) {
		if committed[address].version != now[address].version {
			err := fmt.Errorf("%s does not agree with the code about %s", lockFile, address)
			return &Error{Step: "init", Err: err, Detail: fmt.Sprintf(
				"Provider dependency changes detected. Run `%s init` in the root, and commit the lock file.", Engine(r.Binary))}
		}
	}
	return nil
}
