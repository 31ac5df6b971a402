package terraform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	dataDir  = ".terraform"
	lockFile = ".terraform.lock.hcl"
)

// publicBackendKeys only say where state is. Any other setting of a backend is taken for a secret.
var publicBackendKeys = []string{
	"path", "workspace_dir", "bucket", "key", "prefix", "region", "profile", "workspace_key_prefix", "dynamodb_table",
	"container_name", "storage_account_name", "resource_group_name", "schema_name", "namespace", "secret_suffix",
	"organization", "hostname", "username", "lock_method", "unlock_method", "update_method",
}

// Init initialises a fresh checkout, and reports whether it has a lock file, to which only hashes are then added.
// It returns ErrStateInWorkspace if the state would not outlive the checkout.
func (r Root) Init(ctx context.Context, log *os.File) (locked bool, err error) {
	if err := r.prepareUnit(); err != nil {
		return false, &Error{Step: "init", Err: err}
	}
	// One that was committed by mistake would choose the workspace, the backend and the modules.
	if err := r.inCheckout(dataDir, (*os.Root).RemoveAll); err != nil {
		return false, &Error{Step: "init", Err: err}
	}
	var flags []string
	if r.Speculative {
		flags = append(flags, r.lockFlag())
		r.BackendConfig = maps.Clone(r.BackendConfig)
		maps.DeleteFunc(r.BackendConfig, func(key, _ string) bool { return !slices.Contains(publicBackendKeys, key) })
	}
	committed, err := r.readLockFile()
	if err != nil {
		return false, err
	}
	locked = committed.vouch()
	if len(r.BackendConfig) > 0 {
		path := filepath.Join(r.Scratch, "backend_config.tfbackend")
		defer func() { _ = os.Remove(path) }()
		if err := r.writeBackendConfig(path); err != nil {
			return locked, &Error{Step: "init", Err: err}
		}
		flags = append(flags, "-backend-config="+path)
	}
	err = r.installModules(func() error { return r.initialise(ctx, log, flags...) })
	if failure, ok := errors.AsType[*Error](err); ok && strings.Contains(failure.Detail, "Currently selected workspace") {
		failure.Detail += "\n\nCorrect terraform.workspace, or create it once with `terraform workspace new`."
	}
	if err != nil {
		return locked, err
	}
	return locked, r.checkLockFileKept(committed)
}

// Reinit puts the providers back into a workspace restored from a preview's.
// The modules, the backend and the lock file stay as they were planned with.
func (r Root) Reinit(ctx context.Context, log *os.File) error {
	locked, err := r.readLockFile()
	if err != nil {
		return err
	}
	placeKnown := !r.IsUnit() || r.WorkDir() != r.Dir
	if stored := r.findStored(locked); len(stored) == len(locked) && placeKnown {
		return r.checkBackend(ctx, r.useStored(locked, stored))
	}
	var planned []byte
	err = r.inCheckout(lockFile, func(checkout *os.Root, path string) (err error) {
		planned, err = checkout.ReadFile(path)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return r.initialise(ctx, log, "-get=false", "-backend=false", "-lockfile=readonly")
	} else if err != nil {
		return &Error{Step: "init", Err: err}
	}
	// With -lockfile=readonly, OpenTofu refuses even a file of its own making if it names Terraform's registry.
	// Without the flag, versions and checksums are still those of the file, and the apply verifies them again.
	err = r.initialise(ctx, log, "-get=false", "-backend=false")
	return errors.Join(err, r.inCheckout(lockFile, func(checkout *os.Root, path string) error {
		return checkout.WriteFile(path, planned, 0o600)
	}))
}

// inCheckout reaches a file of the root by no link that leads out of the checkout, where we could go and a tool cannot.
func (r Root) inCheckout(name string, use func(checkout *os.Root, path string) error) error {
	return r.inCheckoutAt(filepath.Join(r.WorkDir(), name), use)
}

func (r Root) inCheckoutAt(file string, use func(checkout *os.Root, path string) error) error {
	path, err := filepath.Rel(r.Checkout, file)
	if err != nil {
		return err
	}
	checkout, err := os.OpenRoot(r.Checkout)
	if err != nil {
		return err
	}
	defer checkout.Close()
	return use(checkout, path)
}

func (r Root) initialise(ctx context.Context, log *os.File, flags ...string) error {
	args := slices.Concat([]string{"init", "-input=false", "-no-color"}, flags, r.varFileFlags())
	return r.checkBackend(ctx, r.installProviders(func() error { return r.run(ctx, "init", args, log, log) }))
}

// checkBackend masks the backend's secrets, and refuses one that plangate cannot use, which may be why init has failed.
func (r Root) checkBackend(ctx context.Context, initErr error) error {
	for key, value := range r.BackendConfig {
		if !slices.Contains(publicBackendKeys, key) {
			r.Mask.Add(value)
		}
	}
	backend, err := r.chosenBackend()
	// Of a state that is hidden from it, Terraform says only "permission denied".
	if state := r.stateFile(backend); state != "" && r.checkOutlivesCheckout(backend) == nil {
		if err := r.Runner.Sandbox.CheckState(state); err != nil {
			return &Error{Step: "init", Detail: err.Error(), Err: err}
		}
	}
	if err := cmp.Or(initErr, err); err != nil {
		return err
	}
	if err := r.CheckLocalExecution(ctx, backend); err != nil {
		return err
	}
	return r.checkOutlivesCheckout(backend)
}

var noTemplates = strings.NewReplacer("${", "$${", "%{", "%%{")

// writeBackendConfig keeps the settings off the command line, which every user of the host can read.
func (r Root) writeBackendConfig(path string) error {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(r.BackendConfig)) {
		if !hclsyntax.ValidIdentifier(key) {
			return fmt.Errorf("terraform.backend_config: %q is not the name of a backend setting", key)
		}
		quoted, err := json.Marshal(r.BackendConfig[key])
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, "%s = %s\n", key, noTemplates.Replace(string(quoted)))
	}
	return os.WriteFile(path, text, 0o600)
}
