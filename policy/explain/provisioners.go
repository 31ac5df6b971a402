package explain

import (
	"cmp"
	"slices"

	"github.com/plangate/plangate/policy"
)

// listProvisioners lists them in the order in which each object's would run.
func (e *explainer) listProvisioners() {
	for _, o := range e.objects {
		if e.runsDestroyProvisioners(o) {
			e.addProvisioners(o, true)
		}
		if slices.Contains(o.Actions, "create") {
			e.addProvisioners(o, false)
		}
	}
}

// runsDestroyProvisioners is false for a tainted or a deposed object, and create_before_destroy deposes the old one first.
func (e *explainer) runsDestroyProvisioners(o *object) bool {
	tainted := e.tainted[cmp.Or(o.PreviousAddress, o.Address)] || e.tainted[o.Address]
	return slices.Index(o.Actions, "delete") == 0 && o.Deposed == "" && !tainted
}

func (e *explainer) addProvisioners(o *object, atDestroy bool) {
	provisioners, read := e.code.Provisioners[o.resource]
	if !read { // any of them may be the one that runs now
		for _, kind := range e.graph.Provisioners(o.resource) {
			provisioners = append(provisioners, policy.Provisioner{Type: kind, AtDestroy: atDestroy})
		}
	}
	for _, provisioner := range provisioners {
		if provisioner.AtDestroy == atDestroy {
			provisioner.Address = o.Address
			e.plan.Provisioners = append(e.plan.Provisioners, provisioner)
		}
	}
}
