package terraform

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/plangate/plangate/pipeline/internal/cache"

	"github.com/plangate/plangate/internal/tfconfig"
)

// lockedProviders are by address. They are nil without a lock file.
type lockedProviders map[string]cache.Provider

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
		entry := cache.Provider{Address: strings.Join(block.Labels, ""), Hashes: texts(block.Argument("hashes"))}
		entry.Version, _ = block.Text("version")
		providers[entry.Address] = entry
	}
	return providers, nil
}

func texts(list hclsyntax.Expression) (all []string) {
	elements, _ := literal(list).([]any)
	for _, element := range elements {
		if text, isText := element.(string); isText {
			all = append(all, text)
		}
	}
	return all
}

// vouch reports whether there is a lock file, with a hash for each of its providers.
func (providers lockedProviders) vouch() bool {
	for _, entry := range providers {
		if len(entry.Hashes) == 0 {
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
		if committed[address].Version != now[address].Version {
			err := fmt.Errorf("%s does not agree with the code about the provider %s", lockFile, address)
			return &Error{Step: "init", Err: err, Detail: fmt.Sprintf(
				"Provider dependency changes detected. Run `%s init` in the root, and commit the lock file.", Engine(r.Binary))}
		}
	}
	return nil
}
