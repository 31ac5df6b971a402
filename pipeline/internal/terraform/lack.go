package terraform

import (
	"errors"
	"regexp"

	"github.com/plangate/plangate/policy"
)

var (
	// The last is for the backends that make an empty state when one is read or initialised.
	noState  = regexp.MustCompile(`detected no outputs|Error: Unable to find remote state|data\.terraform_remote_state\.\S+\.outputs is object with no attributes`)
	noOutput = regexp.MustCompile(`This object does not have an attribute named|The given key does not identify an element`)
)

// Lacks says what of another root's outputs a step may have failed for, or is empty.
func Lacks(err error) policy.Lack {
	switch failure, ok := errors.AsType[*Error](err); {
	case ok && noState.MatchString(failure.Detail):
		return policy.LacksState
	case ok && noOutput.MatchString(failure.Detail):
		return policy.LacksOutput
	default:
		return ""
	}
}
