package watch

import (
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/ansiblefile"
)

// OnServer returns, sorted, the files and folders outside the repository that the settings give the tools as input.
// Passwords and keys are not among them: they decide whether a run can connect, and not what it does.
func (spec Spec) OnServer() []string {
	paths := slices.Concat(spec.VarFiles, spec.Requirements)
	add := func(key, text string) {
		switch {
		case key == "extra_vars" && strings.HasPrefix(text, "@"):
			paths = append(paths, text[1:])
		case key == "config":
			paths = append(paths, text)
		case key == "inventory":
			for _, name := range ansiblefile.ConfiguredPaths(key, text) {
				paths = append(paths, name, path.Join(path.Dir(name), "group_vars"), path.Join(path.Dir(name), "host_vars"))
			}
		case key == "limit", key == "library", key == "roles_path":
			paths = append(paths, ansiblefile.ConfiguredPaths(key, text)...)
		}
	}
	for _, name := range spec.Inventories {
		add("inventory", name)
	}
	for _, arg := range ansiblefile.Arguments(spec.AnsibleArgs) {
		add(arg.Key, arg.Text)
		if arg.IsPlaybook() {
			paths = append(paths, arg.Text)
		}
	}
	for name, text := range spec.Env {
		if key, isSetting := strings.CutPrefix(name, "ANSIBLE_"); isSetting && spec.AnsibleDir != "" {
			add(strings.ToLower(key), text)
		}
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { return !path.IsAbs(name) })
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}
