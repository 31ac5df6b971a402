package pipeline

import (
	"regexp"

	"github.com/plangate/plangate/pipeline/internal/mask"
	"github.com/plangate/plangate/policy"
)

var instanceKey = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// alias stands in for a name that holds a secret. It is the same every time and differs between names,
// so hosts and instances can still be counted and matched.
func (j *job) alias(m *mask.Masker, name string) string {
	if m.String(name) == name {
		return name
	}
	return "***" + j.store.KeyedHash([]byte(name))[:6]
}

// hideValues keys the hashes of values, and takes configured secrets out of instance keys.
// A key stays if a destroy pattern spells it out: hiding it must never change the verdict.
func (j *job) hideValues(plan *policy.Plan) {
	hide := func(address string) string {
		return instanceKey.ReplaceAllStringFunc(address, func(key string) string {
			return `"` + j.alias(j.configured, key[1:len(key)-1]) + `"`
		})
	}
	for i, change := range plan.Changes {
		plan.Changes[i].Values = j.store.KeyedHash([]byte(change.Values))[:16]
		hidden := plan.Changes[i]
		hidden.Address, hidden.PreviousAddress = hide(change.Address), hide(change.PreviousAddress)
		if rules := j.env.Rules.Destroy; rules.Judge(hidden) == rules.Judge(change) {
			plan.Changes[i] = hidden
		}
	}
	for i, address := range plan.Invocations {
		plan.Invocations[i] = hide(address)
	}
}

// hideHost trusts names from an inventory in Git, unless one is a configured secret.
func (j *job) hideHost(name string) string {
	if j.env.Ansible.InventoryFromOutput == "" {
		return j.alias(j.configured, name)
	}
	return j.alias(j.mask, name)
}
