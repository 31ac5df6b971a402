package tfconfig

import (
	"path"
	"slices"
)

const (
	// UnitFile makes its folder a Terragrunt unit.
	UnitFile = "terragrunt.hcl"
	// UnitCache is the folder of a unit in which Terragrunt puts the module together, and runs the engine.
	UnitCache = ".terragrunt-cache"
	// JSONUnitFile is UnitFile in the other syntax.
	JSONUnitFile = UnitFile + ".json"
	// StackFile generates units, in StackFolder beside it.
	StackFile   = "terragrunt.stack.hcl"
	StackFolder = ".terragrunt-stack"
)

// Unsupported says why plangate cannot run a file of Terragrunt's, and what to do. It is empty for any other file.
func Unsupported(file string) (why, fix string) {
	switch path.Base(file) {
	case StackFile:
		return "is a Terragrunt stack, whose units are not in the repository", "Commit each unit as a folder with a " + UnitFile + ", and make that the environment."
	case JSONUnitFile:
		return "is a Terragrunt unit in JSON, which plangate cannot read", "Write it as " + UnitFile + "."
	default:
		return "", ""
	}
}

// MakesRoot reports whether a template takes a file's folder for a root. One that is unsupported counts, so that its run says why.
func MakesRoot(file string) bool {
	return IsFile(file) || slices.Contains([]string{UnitFile, JSONUnitFile, StackFile}, path.Base(file))
}
