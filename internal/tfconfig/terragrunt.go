package tfconfig

const (
	// UnitFile makes its folder a Terragrunt unit.
	UnitFile = "terragrunt.hcl"
	// UnitCache is the folder of a unit in which Terragrunt puts the module together, and runs the engine.
	UnitCache = ".terragrunt-cache"
)
