package terraform

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrStateInWorkspace means that the state would be deleted with the checkout after the first apply.
var ErrStateInWorkspace = errors.New("the state would be kept in the workspace, which is rebuilt for every job")

// Backend is where a root keeps its state.
type Backend struct {
	Type     string            // empty for none
	Settings map[string]string // those that are text

	workspaces remoteWorkspaces
}

// chosenBackend reads the backend that init chose, of which a plan says nothing.
func (r Root) chosenBackend() (Backend, error) {
	var chosen struct {
		Backend struct {
			Type   string                     `json:"type"`
			Config map[string]json.RawMessage `json:"config"`
		} `json:"backend"`
	}
	err := r.inCheckout(filepath.Join(dataDir, "terraform.tfstate"), func(checkout *os.Root, path string) error {
		data, err := checkout.ReadFile(path)
		if err != nil {
			return err
		}
		return json.Unmarshal(data, &chosen)
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Backend{}, &Error{Step: "init", Err: fmt.Errorf("cannot tell where the state is kept: %w", err)}
	}
	backend := Backend{Type: chosen.Backend.Type, Settings: map[string]string{}}
	_ = json.Unmarshal(chosen.Backend.Config["workspaces"], &backend.workspaces) // most backends have none
	for key, value := range chosen.Backend.Config {
		var text string
		if json.Unmarshal(value, &text) == nil {
			backend.Settings[key] = text
		}
	}
	return backend, nil
}

// localPath returns a local backend's file, and the setting that decides it.
func (r Root) localPath(backend Backend) (path, key string) {
	if workspace := r.namedWorkspace(); workspace != "" {
		return filepath.Join(backend.Settings["workspace_dir"], workspace, "terraform.tfstate"), "workspace_dir"
	}
	return backend.Settings["path"], "path"
}

// checkOutlivesCheckout refuses a backend whose state would be deleted with the workspace.
func (r Root) checkOutlivesCheckout(backend Backend) error {
	path, key := r.localPath(backend)
	switch {
	case backend.Type == "":
		return fmt.Errorf(`%w: give the root a remote backend, or backend "local" {} with an absolute %s in terraform.backend_config`,
			ErrStateInWorkspace, key)
	case backend.Type == "local" && (!filepath.IsAbs(path) || leadsThrough(path, r.Checkout)):
		return fmt.Errorf("%w: set the local backend's %s to an absolute path outside it, in the root or in terraform.backend_config",
			ErrStateInWorkspace, key)
	}
	return nil
}

// maxLinks is where the kernel gives up too.
const maxLinks = 40

// leadsThrough reports whether following an absolute path ever enters dir, or cannot be judged.
// filepath.EvalSymlinks would not do: the state and a link's target need not exist yet.
func leadsThrough(path, dir string) bool {
	const separator = string(filepath.Separator)
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return true
	}
	at := separator
	rest := path
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(at, name)
		if next == dir || links > maxLinks {
			return true
		}
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		links++
		rest = target + separator + rest
		if filepath.IsAbs(target) {
			at = separator
		}
	}
	return false
}
