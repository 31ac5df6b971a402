package terraform

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

// ReadBackend reads from the root's files which backend Init would choose, and runs nothing. It returns
// ErrStateInWorkspace where Init would, for jobs that work in the folder home, which need not exist yet.
// Any other error means that only Init can tell.
func (r Root) ReadBackend(home string) (Backend, error) {
	if r.IsUnit() {
		return Backend{}, fmt.Errorf("its %s chooses the backend", tfconfig.UnitFile)
	}
	module, err := tfconfig.Read(r.Dir, r.isOpenTofu())
	if err != nil {
		return Backend{}, err
	}
	block, backendType := module.Backend()
	backend := Backend{Type: backendType, Settings: map[string]string{}}
	if block == nil {
		return backend, r.checkOutlivesCheckout(backend)
	}
	keys := []string{"workspace_dir", "workspace_key_prefix"}
	if backend.canRunRemotely() {
		keys = append(keys, "token")
	}
	for _, workspaces := range block.OfKind("workspaces") {
		backend.workspaces.Name, _ = workspaces.Text("name")
		backend.workspaces.Prefix, _ = workspaces.Text("prefix")
	}
	for _, setting := range addressSettings {
		keys = append(keys, setting.key)
	}
	for _, key := range keys {
		value, err := r.backendSetting(block, key)
		if err != nil {
			return Backend{}, err
		}
		if inside, err := filepath.Rel(home, value); err != nil || !filepath.IsLocal(inside) {
			backend.Settings[key] = value
		}
	}
	if _, err := os.Stat(home); err == nil {
		r.Checkout = home // links into it can be followed
	}
	return backend, r.checkOutlivesCheckout(backend)
}

func (r Root) backendSetting(block *tfconfig.Block, key string) (string, error) {
	value, given := r.BackendConfig[key]
	if strings.Contains(value, "${") {
		return "", fmt.Errorf("backend_config's %s is not known here", key)
	}
	if given {
		return value, nil
	}
	value, plain := block.Text(key)
	if !plain {
		return "", fmt.Errorf("the backend's %s is no plain string", key)
	}
	return value, nil
}
