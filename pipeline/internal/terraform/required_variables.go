package terraform

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/tfconfig"
)

// HasEnv reports whether the engine gets a variable, even an empty one.
func (r Root) HasEnv(name string) bool {
	return slices.ContainsFunc(r.Runner.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// UnsetVariables returns a module's variables that have no default, and get no value from the Runner's environment,
// from VarFiles, or from the files that the engine finds in dirs. An error means that only a plan can tell.
func (r Root) UnsetVariables(module *tfconfig.Block, dirs ...string) ([]string, error) {
	given, err := r.variablesInFiles(dirs)
	if err != nil {
		return nil, err
	}
	var declared []string
	for _, block := range module.OfKind("variable") {
		name := strings.TrimPrefix(block.Address(), "variable.")
		declared = append(declared, name)
		if r.HasEnv("TF_VAR_"+name) || block.Argument("default") != nil {
			given = append(given, name)
		}
	}
	slices.Sort(declared)
	return slices.DeleteFunc(slices.Compact(declared), func(name string) bool { return slices.Contains(given, name) }), nil
}

func (r Root) variablesInFiles(dirs []string) (names []string, err error) {
	files := slices.Clone(r.VarFiles)
	for _, dir := range dirs {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if name := strings.TrimSuffix(entry.Name(), ".json"); name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars") {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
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
