package explain

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/policy/origin"
)

// Code is what a plan's JSON does not say of the code that it was made from. The zero Code explains less, and nothing wrongly.
// A resource is named by its address without instance keys.
type Code struct {
	Links        []origin.Link
	Provisioners map[string][]policy.Provisioner // by resource, without Address
	Inventory    string                          // the output that lists the playbook's hosts

	Arguments        policy.Arguments
	SettledArguments policy.Arguments
	// Computed reports whether the provider chooses an argument's value when the code does not set it.
	Computed func(resourceType, argument string) bool
}

// Plan adds to a plan what its JSON and its code tell of it. Nothing that it adds is masked yet.
func Plan(plan *policy.Plan, planJSON io.Reader, code Code) error {
	e := &explainer{plan: plan, code: code}
	if err := e.read(planJSON); err != nil {
		return errors.New("the plan's JSON is not shaped as plangate expects") // the decoder's words may quote a secret
	}
	e.markUndoneDrift()
	e.markCauses()
	e.markRenames()
	e.markLostData()
	e.markLostHosts()
	e.listProvisioners()
	return nil
}

type explainer struct {
	plan  *policy.Plan
	code  Code
	graph *origin.Graph

	objects   []*object // those that the plan changes, in its order
	drift     map[string]*values
	tainted   map[string]bool
	inventory values
}

// object is one of the plan's changes, with its values.
type object struct {
	*policy.Change
	values

	resource     string   // the address without keys
	keys         []string // of its modules and its own, with their brackets
	resourceType string
}

// current returns the objects of some kinds, without the deposed ones.
func (e *explainer) current(kinds ...policy.Kind) []*object {
	return slices.DeleteFunc(slices.Clone(e.objects), func(o *object) bool {
		return o.Deposed != "" || !slices.Contains(kinds, o.Kind())
	})
}

// ownKey is the key of the resource's count or for_each, or empty.
func (o *object) ownKey() string {
	if !strings.HasSuffix(o.Address, "]") || len(o.keys) == 0 {
		return ""
	}
	return o.keys[len(o.keys)-1]
}
