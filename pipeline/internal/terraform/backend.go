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

// checkStateLocation reads the backend that init chose, of which a plan says nothing.
func (r Root) checkStateLocation() error {
	var chosen struct {
		Backend struct {
			Type   string `json:"type"`
			Config struct {
				Path         string `json:"path"`
				WorkspaceDir string `json:"workspace_dir"`
			} `json:"config"`
		} `json:"backend"`
	}
	data, err := os.ReadFile(filepath.Join(r.Dir, dataDir, "terraform.tfstate"))
	if err == nil {
		err = json.Unmarshal(data, &chosen)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return &Error{Step: "init", Err: fmt.Errorf("cannot tell where the state is kept: %w", err)}
	}

	backend := chosen.Backend
	key, path := "path", backend.Config.Path
	if workspace := r.namedWorkspace(); workspace != "" {
		key, path = "workspace_dir", filepath.Join(backend.Config.WorkspaceDir, workspace, "terraform.tfstate")
	}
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
	at, rest := separator, path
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
