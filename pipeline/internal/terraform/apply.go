package terraform

import (
	"context"
	"os"
	"slices"

	"github.com/plangate/plangate/internal/tfconfig"
)

// Apply applies a saved plan. After ErrStale nothing was applied; after any other error something may have been.
func (r Root) Apply(ctx context.Context, planFile string, log *os.File) error {
	r.Mask.AddEnvironment(r.Runner.Env)
	args := []string{"apply", "-input=false", "-no-color", r.lockFlag()}
	// A plan does not keep ephemeral variables, and OpenTofu compares the others with what it is given now.
	// A Terraform that is too old for ephemeral variables refuses the flag.
	if r.isOpenTofu() || r.hasEphemeralVariables() {
		args = append(args, r.varFileFlags()...)
	}
	return r.run(ctx, "apply", append(args, planFile), log, log)
}

// hasEphemeralVariables ignores errors: these files were planned with, and Terraform names a variable that it lacks.
func (r Root) hasEphemeralVariables() bool {
	module, _ := tfconfig.Read(r.WorkDir(), r.isOpenTofu())
	return slices.ContainsFunc(module.OfKind("variable"), func(b *tfconfig.Block) bool { return b.Argument("ephemeral") != nil })
}
