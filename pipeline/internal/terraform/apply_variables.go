package terraform

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/internal/tfconfig"
)

// CheckApplyVariables refuses a TF_VAR_, among the names of variables that are set for the apply alone, that a saved
// plan would not take. The Runner has the preview's environment. A variable that the root lacks is nothing to Terraform.
func (r Root) CheckApplyVariables(names []string) error {
	module, _ := tfconfig.Read(r.Dir, r.isOpenTofu()) // Terraform says better what is wrong with a file
	for _, name := range names {
		variable, isVariable := strings.CutPrefix(name, "TF_VAR_")
		declared, ephemeral := declaration(module, variable)
		switch {
		case !isVariable || !declared:
		case !ephemeral:
			return fmt.Errorf("%s under apply cannot work, because a saved plan keeps the value that the variable %q was planned with: "+
				"declare it with `ephemeral = true`, or use the provider's own environment variables", name, variable)
		case !r.isOpenTofu() && r.Runner.Getenv(name) == "":
			return fmt.Errorf("%s under apply cannot work, because an apply takes only the ephemeral variables that its plan was given: "+
				"give it a value for the preview too, under env or secrets", name)
		}
	}
	return nil
}

// declaration lets the last word count, which is an override file's.
func declaration(module *tfconfig.Block, variable string) (declared, ephemeral bool) {
	for _, block := range module.OfKind("variable") {
		if block.Address() != "variable."+variable {
			continue
		}
		declared = true
		if expr := block.Argument("ephemeral"); expr != nil {
			written, _ := expr.Value(nil)
			value, err := convert.Convert(written, cty.Bool)
			ephemeral = err == nil && value.RawEquals(cty.True)
		}
	}
	return declared, ephemeral
}
