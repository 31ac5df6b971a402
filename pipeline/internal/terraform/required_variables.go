package terraform

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

// UnsetVariables returns the root's variables that have no default, and get no value from a file or the Runner's environment.
// An error means that only a plan can tell.
func (r Root) UnsetVariables() ([]string, error) {
	module, err := tfconfig.Read(r.Dir, r.isOpenTofu())
	if err != nil {
		return nil, err
	}
	given, err := r.variablesInFiles()
	if err != nil {
		return nil, err
	}
	var declared []string
	for _, block := range module.OfKind("variable") {
		name := strings.TrimPrefix(block.Address(), "variable.")
		declared = append(declared, name)
		inEnvironment := slices.ContainsFunc(r.Runner.Env, func(entry string) bool { return strings.HasPrefix(entry, "TF_VAR_"+name+"=") })
		if inEnvironment || block.Argument("default") != nil {
			given = append(given, name)
		}
	}
	slices.Sort(declared)
	return slices.DeleteFunc(slices.Compact(declared), func(name string) bool { return slices.Contains(given, name) }), nil
}

func (r Root) variablesInFiles() (names []string, err error) {
	entries, err := os.ReadDir(r.Dir)
	if err != nil {
		return nil, err
	}
	files := slices.Clone(r.VarFiles)
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".json"); name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars") {
			files = append(files, filepath.Join(r.Dir, entry.Name()))
		}
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		values, err := tfconfig.ParseVariables(filepath.Base(file), text)
		if err != nil {
			return nil, err
		}
		for _, value := range values.Arguments {
			names = append(names, value.Name)
		}
	}
	return names, nil
}
