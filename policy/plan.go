package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Plan is what the gate keeps of a Terraform plan. Its few values are masked and cut for people to read.
type Plan struct {
	Changes       []Change       `json:"changes,omitempty"` // only those that do something
	Outputs       []OutputChange `json:"outputs,omitempty"` // only those that change
	Invocations   []string       `json:"invocations,omitempty"`
	Incomplete    bool           `json:"incomplete,omitempty"` // `complete: false`, or something was deferred
	UsesProviders bool           `json:"uses_providers,omitempty"`

	Provisioners []Provisioner `json:"provisioners,omitempty"`
	FailedChecks []FailedCheck `json:"failed_checks,omitempty"`
	Kept         []KeptValue   `json:"kept,omitempty"`
	Arguments    Arguments     `json:"-"` // on their way to the run
}

// Change is what a plan does to one object.
type Change struct {
	Address         string   `json:"address"`
	PreviousAddress string   `json:"previous_address,omitempty"`
	Deposed         string   `json:"deposed,omitempty"`
	Actions         []string `json:"actions"`
	Reason          string   `json:"reason,omitempty"`
	Importing       bool     `json:"importing,omitempty"`
	Attributes      []string `json:"attributes,omitempty"` // top-level names that an update or a replacement changes
	ForcedBy        []string `json:"forced_by,omitempty"`  // top-level names that force the replacement
	// Values is a hash of the object as planned, to tell two plans of it apart. It has to be keyed before it is stored.
	Values string `json:"values,omitempty"`

	Edits       []Edit `json:"edits,omitempty"`
	Risks       []Risk `json:"risks,omitempty"`
	CausedBy    string `json:"caused_by,omitempty"`    // the address of the first change in the cascade that leads to this one
	RenamedTo   string `json:"renamed_to,omitempty"`   // on a delete: the create that looks like the same object
	UndoesDrift bool   `json:"undoes_drift,omitempty"` // it puts back what was changed or deleted outside Terraform
	Loss        Loss   `json:"loss,omitzero"`
}

// OutputChange is a root output that a plan creates, updates or deletes.
type OutputChange struct {
	Name   string `json:"name"`
	Action string `json:"action"`
}

// Kind is a change in one word.
type Kind string

// The kinds of change. An object that is imported or moved and also changed has the kind of that change.
const (
	Create  Kind = "create"
	Update  Kind = "update"
	Replace Kind = "replace"
	Delete  Kind = "delete"
	Forget  Kind = "forget" // leaves the state and lives on, whether or not a successor is created
	Import  Kind = "import"
	Move    Kind = "move"
	Unknown Kind = "unknown"
)

// Terraform's actions, by whether they alter an object or the state.
var (
	activePlanActions = tfjson.Actions{tfjson.ActionCreate, tfjson.ActionUpdate, tfjson.ActionDelete, tfjson.ActionForget}
	idlePlanActions   = tfjson.Actions{tfjson.ActionNoop, tfjson.ActionRead, "open"} // OpenTofu opens ephemeral resources
)

// Kind returns the word for the gravest thing that c does.
func (c Change) Kind() Kind {
	switch {
	case !c.understood():
		return Unknown
	case c.has(tfjson.ActionDelete) && c.has(tfjson.ActionCreate):
		return Replace
	case c.has(tfjson.ActionDelete):
		return Delete
	case c.has(tfjson.ActionForget):
		return Forget
	case c.has(tfjson.ActionCreate):
		return Create
	case c.has(tfjson.ActionUpdate):
		return Update
	case c.Importing:
		return Import
	case c.moved():
		return Move
	default:
		return Unknown
	}
}

// Destructive reports whether c deletes an object, or does something that we do not know and so might.
func (c Change) Destructive() bool { return c.has(tfjson.ActionDelete) || !c.understood() }

// Key identifies c in its plan, where an address appears again for each of its deposed objects.
func (c Change) Key() string {
	if c.Deposed == "" {
		return c.Address
	}
	return c.Address + " (deposed " + c.Deposed + ")"
}

func (c Change) has(action tfjson.Action) bool { return slices.Contains(c.Actions, string(action)) }

func (c Change) moved() bool { return c.PreviousAddress != "" && c.PreviousAddress != c.Address }

func (c Change) understood() bool {
	return len(c.Actions) > 0 && !slices.ContainsFunc(c.Actions, func(word string) bool {
		action := tfjson.Action(word)
		return !slices.Contains(activePlanActions, action) && !slices.Contains(idlePlanActions, action)
	})
}

// Idle reports whether c leaves the object and the state as they are.
func (c Change) Idle() bool {
	return c.understood() && !slices.ContainsFunc(activePlanActions, c.has) && !c.Importing && !c.moved()
}

// Counts are a plan's totals. As in Terraform's, a change counts under everything it does:
// a replacement under Add and Destroy, an import with an update under Import and Change.
type Counts struct {
	Add, Change, Destroy, Forget, Import, Move, Unknown int
}

// Counts adds up the changes.
func (p Plan) Counts() Counts {
	var n Counts
	count := func(total *int, applies bool) {
		if applies {
			*total++
		}
	}
	for _, c := range p.Changes {
		count(&n.Add, c.has(tfjson.ActionCreate))
		count(&n.Change, c.has(tfjson.ActionUpdate))
		count(&n.Destroy, c.has(tfjson.ActionDelete))
		count(&n.Forget, c.has(tfjson.ActionForget))
		count(&n.Import, c.Importing)
		count(&n.Move, c.moved())
		count(&n.Unknown, !c.understood())
	}
	return n
}

// Empty reports whether applying p would do nothing and leave nothing to do.
func (p Plan) Empty() bool {
	return p.Counts() == Counts{} && len(p.Outputs) == 0 && len(p.Invocations) == 0 && !p.Incomplete
}

// Totals is Counts for people: +1 ~2 -1, and whatever else the plan does.
func (p Plan) Totals() string {
	if p.Empty() {
		return "no changes"
	}
	c := p.Counts()
	parts := []string{fmt.Sprintf("+%d ~%d -%d", c.Add, c.Change, c.Destroy)}
	also := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	also(c.Forget, "to forget")
	also(c.Import, "to import")
	also(c.Move, "to move")
	also(len(p.Invocations), "to invoke")
	also(c.Unknown, "with an unknown action")
	return strings.Join(parts, ", ")
}

var localFile = regexp.MustCompile(`(^|\.)local_(sensitive_)?file\.`)

// WritesFiles reports whether the plan, as it was shown, writes files on the machine that applies it.
func (p *Plan) WritesFiles() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return localFile.MatchString(c.Address) })
}

// Sets reports whether the plan gives the output a first or a new value.
func (p *Plan) Sets(output string) bool {
	return p != nil && slices.ContainsFunc(p.Outputs, func(o OutputChange) bool {
		return o.Name == output && o.Action != string(tfjson.ActionDelete)
	})
}
