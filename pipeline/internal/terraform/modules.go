package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
	"github.com/plangate/plangate/pipeline/internal/cache"
)

var (
	exactVersion = regexp.MustCompile(`^\s*=?\s*v?\d+\.\d+\.\d+([-+][\w.+-]+)?\s*$`)
	gitCommit    = regexp.MustCompile(`^(git::|git@|github\.com/|bitbucket\.org/)[^?]*\?ref=[0-9a-f]{40}$`)
)

// moduleCall is a module block. Its source is empty if only the engine can tell it.
type moduleCall struct{ source, version string }

func (c moduleCall) local() bool {
	return strings.HasPrefix(c.source, "./") || strings.HasPrefix(c.source, "../")
}

// pinned is true of a registry's release, and of a commit. A tag can be moved.
func (c moduleCall) pinned() bool {
	return c.source != "" && exactVersion.MatchString(c.version) || gitCommit.MatchString(c.source)
}

// callsIn returns the calls of the module in dir, by name.
func (r Root) callsIn(dir string) map[string]moduleCall {
	calls := map[string]moduleCall{}
	if !strings.HasPrefix(dir+"/", r.Checkout+"/") {
		return calls
	}
	module, _ := tfconfig.Read(dir, r.isOpenTofu()) // init reports a mistake
	for _, block := range module.OfKind("module") {
		name := strings.Join(block.Labels, "")
		var call moduleCall
		if _, overridden := calls[name]; !overridden {
			call.source, _ = block.Text("source")
			call.version, _ = block.Text("version")
		}
		calls[name] = call
	}
	return calls
}

// pinnedModules describes the download of the root's modules, and reports whether any is pinned, and so worth caching.
// Those of a unit are not, since its hooks run beside init and could change them.
func (r Root) pinnedModules() (download cache.Download, pinned bool) {
	download = cache.Download{Name: "modules", Workspace: r.Checkout, Folder: filepath.Join(r.Dir, dataDir, "modules")}
	if r.Cache == nil || r.IsUnit() {
		return download, false
	}
	download.Inputs = []string{Engine(r.Binary), r.cliConfigText()} // which can put another server in a registry's place
	seen := map[string]bool{}
	for pending := []string{r.Dir}; len(pending) > 0; pending = pending[1:] {
		dir := pending[0]
		if seen[resolved(dir)] {
			continue
		}
		seen[resolved(dir)] = true
		calls := r.callsIn(dir)
		for _, name := range slices.Sorted(maps.Keys(calls)) {
			switch call := calls[name]; {
			case call.local():
				pending = append(pending, filepath.Join(dir, call.source))
			case call.pinned():
				download.Inputs = append(download.Inputs, dir, name, call.source, call.version)
				pinned = true
			}
		}
	}
	return download, pinned
}

// installModules runs an init, which downloads only the modules that are not pinned or not cached.
func (r Root) installModules(initialise func() error) error {
	download, pinned := r.pinnedModules()
	restored := pinned && r.Cache.Restore(download)
	if restored {
		if err := r.forgetUnpinned(download.Folder); err != nil {
			return &Error{Step: "init", Err: err}
		}
	}
	err := initialise()
	if err == nil && pinned && !restored {
		r.Cache.Save(download)
	}
	return err
}

// installedModule is an entry of modules.json. Its key is the names of the calls that lead to it, with dots between.
type installedModule struct {
	Key     string
	Source  string
	Version string `json:",omitempty"`
	Dir     string
}

// forgetUnpinned takes out of a restored folder the modules that may have moved, also those that a pinned one calls.
func (r Root) forgetUnpinned(folder string) error {
	modules, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer modules.Close()
	var manifest, kept struct{ Modules []installedModule }
	text, err := modules.ReadFile("modules.json")
	if err := cmp.Or(err, json.Unmarshal(text, &manifest)); err != nil {
		return err
	}
	slices.SortFunc(manifest.Modules, func(a, b installedModule) int { return cmp.Compare(a.Key, b.Key) }) // callers first
	calls := map[string]moduleCall{}
	for _, module := range manifest.Modules {
		if call := calls[module.Key]; module.Key != "" && !call.local() && !call.pinned() {
			err = errors.Join(err, modules.RemoveAll(module.Key))
			continue
		}
		kept.Modules = append(kept.Modules, module)
		for name, call := range r.callsIn(filepath.Join(r.Dir, module.Dir)) {
			calls[strings.TrimPrefix(module.Key+"."+name, ".")] = call
		}
	}
	text, encodeErr := json.Marshal(kept)
	return errors.Join(err, encodeErr, modules.WriteFile("modules.json", text, 0o644))
}
